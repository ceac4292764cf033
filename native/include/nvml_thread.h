// Reads NVML on a thread of its own. Nobody ever waits for that thread, so a call that hangs costs
// only readings.
#pragma once

#include <pthread.h>
#include <signal.h>

#include <condition_variable>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <thread>
#include <utility>

#include "nvml_meter.h"

namespace warpwatch::nvml {

struct Report {
  bool is_absent = false;  // There is no NVML, or it sees no GPU.
  std::set<std::string> unreadable_uuids;
  std::deque<Reading> readings;
};

// The thread inherits the mask, and so takes none of the process's signals.
template <typename Body>
bool StartDetached(const Body& body) noexcept {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  bool has_started = true;
  try {
    std::thread(body).detach();
  } catch (const std::exception&) {
    has_started = false;
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return has_started;
}

class Thread {
 public:
  explicit Thread(const char* library) : api_(Api::Open(library)) {
    shared_->report.is_absent = !api_;
  }
  Thread(const Thread&) = delete;
  Thread& operator=(const Thread&) = delete;
  ~Thread() {
    const std::lock_guard lock(shared_->mutex);
    shared_->is_stopped = true;
    shared_->changed.notify_one();
  }

  // The first call starts NVML. With no GPU to watch, the thread sleeps.
  void Watch(std::set<std::string> uuids) {
    const std::lock_guard lock(shared_->mutex);
    shared_->uuids = std::move(uuids);
    shared_->changed.notify_one();
    if (api_ && !Start(*std::exchange(api_, std::nullopt))) shared_->report.is_absent = true;
  }

  // Each reading is given once.
  Report Take() {
    const std::lock_guard lock(shared_->mutex);
    Report& report = shared_->report;
    return {report.is_absent, report.unreadable_uuids, std::exchange(report.readings, {})};
  }

 private:
  static constexpr size_t kMaxWaitingReadings = 4096;

  // The mutex is never held during a call to NVML.
  struct Shared {
    std::mutex mutex;
    std::condition_variable changed;
    std::set<std::string> uuids;
    bool is_stopped = false;
    Report report;
  };

  bool Start(const Api& api) noexcept {
    return StartDetached([api, shared = shared_] { Run(api, *shared); });
  }

  static void Run(const Api& api, Shared& shared) {
    pthread_setname_np(pthread_self(), "warpwatch-nvml");
    try {
      uint32_t count = 0;
      if (api.init() == kSuccess && api.count_devices(&count) == kSuccess && count > 0) {
        return ReadUntilStopped(api, shared);
      }
    } catch (const std::exception&) {
      // Out of memory: from here on it is as if there were no NVML.
    }
    const std::lock_guard lock(shared.mutex);
    shared.report.is_absent = true;
  }

  static void ReadUntilStopped(const Api& api, Shared& shared) {
    std::map<std::string, Meter> meters;
    std::unique_lock lock(shared.mutex);
    while (!shared.is_stopped) {
      const std::set<std::string> uuids = shared.uuids;
      const auto next_round = std::chrono::steady_clock::now() + kPeriod;
      for (auto it = meters.begin(); it != meters.end();) {
        if (uuids.count(it->first)) {
          ++it;
        } else {
          shared.report.unreadable_uuids.erase(it->first);
          it = meters.erase(it);
        }
      }
      for (const std::string& uuid : uuids) {
        lock.unlock();
        const auto readings = meters.try_emplace(uuid, uuid).first->second.Read(api);
        lock.lock();
        Publish(uuid, readings, shared.report);
      }
      const auto has_news = [&] { return shared.is_stopped || shared.uuids != uuids; };
      if (uuids.empty()) {
        shared.changed.wait(lock, has_news);
      } else {
        shared.changed.wait_until(lock, next_round, has_news);
      }
    }
  }

  static void Publish(const std::string& uuid, const std::optional<std::vector<Reading>>& readings,
                      Report& report) {
    if (!readings) {
      report.unreadable_uuids.insert(uuid);
      return;
    }
    report.unreadable_uuids.erase(uuid);
    report.readings.insert(report.readings.end(), readings->begin(), readings->end());
    while (report.readings.size() > kMaxWaitingReadings) report.readings.pop_front();
  }

  std::optional<Api> api_;  // Until the thread has it.
  const std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
};

}  // namespace warpwatch::nvml
