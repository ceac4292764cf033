#include "doorbell.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

#include "ring.h"

namespace warpwatch {
namespace {

// A default ring holds this much of the fastest launching that has been measured.
constexpr int kStepMs = 200;
// More than an idle process's progress and samples come to in one wait.
constexpr uint64_t kWorkBytes = 4096;

std::vector<int> Descriptors(const Napi::Value& value) {
  const Napi::Array list = value.As<Napi::Array>();
  std::vector<int> fds;
  for (uint32_t i = 0; i < list.Length(); ++i) fds.push_back(list.Get(i).As<Napi::Number>());
  return fds;
}

// Only a hint: the workload can write to the header, and the descriptor may have been closed.
bool HasWork(int ring_fd) {
  ring::Header header{};
  if (pread(ring_fd, &header, sizeof header, 0) != static_cast<ssize_t>(sizeof header)) return true;
  return header.write_bytes - header.read_bytes > kWorkBytes;
}

class Wait : public Napi::AsyncWorker {
 public:
  explicit Wait(const Napi::CallbackInfo& info)
      : AsyncWorker(info[3].As<Napi::Function>()),
        ring_fds_(Descriptors(info[1])),
        limit_ms_(info[2].As<Napi::Number>()) {
    for (const int fd : Descriptors(info[0])) sockets_.push_back({fd, POLLIN, 0});
  }

 private:
  void Execute() override {
    for (int waited_ms = 0; waited_ms < limit_ms_ && !has_work_; waited_ms += kStepMs) {
      has_work_ = poll(sockets_.data(), sockets_.size(), kStepMs) != 0 ||
                  std::any_of(ring_fds_.begin(), ring_fds_.end(), HasWork);
    }
  }

  std::vector<napi_value> GetResult(Napi::Env env) override {
    return {Napi::Boolean::New(env, has_work_)};
  }

  const std::vector<int> ring_fds_;
  const int limit_ms_;
  std::vector<pollfd> sockets_;
  bool has_work_ = false;
};

// A worker deletes itself when it is done.
void WaitForWork(const Napi::CallbackInfo& info) { (new Wait(info))->Queue(); }

}  // namespace

void ExportDoorbell(Napi::Env env, Napi::Object exports) {
  exports.Set("waitForWork", Napi::Function::New(env, WaitForWork));
}

}  // namespace warpwatch
