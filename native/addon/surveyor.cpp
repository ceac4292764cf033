#include "surveyor.h"

#include "nvml_thread.h"
#include "survey_node.h"

namespace warpwatch {
namespace {

// Past this the oldest go, and their time is a hole.
constexpr size_t kMaxWaitingRounds = 64;

// The mutex is never held during a call to NVML.
struct Shared {
  std::mutex mutex;
  std::condition_variable stopped;
  bool is_stopped = false;
  std::deque<nvml::Round> rounds;
};

void Survey(const nvml::SurveyApi& api, std::chrono::nanoseconds period, Shared& shared) {
  pthread_setname_np(pthread_self(), "warpwatch-gpus");
  nvml::NodeSurvey node(api, period.count());
  for (;;) {
    const auto next_round = std::chrono::steady_clock::now() + period;
    try {
      nvml::Round round = node.Read();
      const std::lock_guard lock(shared.mutex);
      if (shared.rounds.size() == kMaxWaitingRounds) shared.rounds.pop_front();
      shared.rounds.push_back(std::move(round));
    } catch (const std::exception&) {
      // Out of memory. To the agent, a missing round is the same as a hang.
    }
    std::unique_lock lock(shared.mutex);
    if (shared.stopped.wait_until(lock, next_round, [&] { return shared.is_stopped; })) return;
  }
}

template <typename Pairs>
Napi::Object Assign(Napi::Object object, const Pairs& pairs) {
  for (const auto& [name, value] : pairs) object.Set(name, value);
  return object;
}

Napi::Object ToObject(Napi::Env env, const nvml::SurveyedProcess& process) {
  Napi::Object object = Assign(Napi::Object::New(env), process.figures);
  object.Set("pid", process.pid);
  object.Set("kind", process.kind);
  return object;
}

Napi::Object ToObject(Napi::Env env, const nvml::Xid& xid) {
  Napi::Object object = Napi::Object::New(env);
  object.Set("uuid", xid.uuid);
  object.Set("code", static_cast<double>(xid.code));
  if (xid.instance_id != nvml::kNoInstance) object.Set("instanceId", xid.instance_id);
  return object;
}

Napi::Object ToObject(Napi::Env env, const nvml::SurveyedDevice& device);
Napi::Object ToObject(Napi::Env env, const nvml::Round& round);

template <typename List>
Napi::Array ToArray(Napi::Env env, const List& list) {
  Napi::Array array = Napi::Array::New(env);
  uint32_t index = 0;
  for (const auto& each : list) array.Set(index++, ToObject(env, each));
  return array;
}

Napi::Object ToObject(Napi::Env env, const nvml::SurveyedDevice& device) {
  Napi::Object object = Assign(Napi::Object::New(env), device.description.texts);
  Assign(object, device.description.figures);
  object.Set("startNs", Napi::BigInt::New(env, device.start_ns));
  object.Set("endNs", Napi::BigInt::New(env, device.end_ns));
  object.Set("isSplit", device.is_split);
  object.Set("isVacant", device.is_vacant);
  object.Set("figures", Assign(Napi::Object::New(env), device.figures));
  if (device.processes) object.Set("processes", ToArray(env, *device.processes));
  return object;
}

Napi::Object ToObject(Napi::Env env, const nvml::Round& round) {
  Napi::Object object = Napi::Object::New(env);
  object.Set("atNs", Napi::BigInt::New(env, round.at_ns));
  object.Set("devices", ToArray(env, round.devices));
  object.Set("xids", ToArray(env, round.xids));
  if (round.failure) {
    Napi::Object failure = Napi::Object::New(env);
    failure.Set("subject", round.failure->subject);
    failure.Set("status", round.failure->status);
    object.Set("failure", failure);
  }
  return object;
}

class Surveyor : public Napi::ObjectWrap<Surveyor> {
 public:
  explicit Surveyor(const Napi::CallbackInfo& info) : ObjectWrap(info) {
    const std::chrono::milliseconds period(info[0].As<Napi::Number>().Uint32Value());
    const auto api = nvml::Api::Open(
        info[1].IsUndefined() ? nvml::kLibrary : info[1].As<Napi::String>().Utf8Value().c_str());
    if (!api) return;
    shared_ = std::make_shared<Shared>();
    const auto run = [api = nvml::SurveyApi{*api}, period, shared = shared_] {
      Survey(api, period, *shared);
    };
    if (!nvml::StartDetached(run)) throw Napi::Error::New(info.Env(), "cannot start NVML's thread");
  }
  ~Surveyor() override { Stop(); }

  Napi::Value Take(const Napi::CallbackInfo& info) {
    if (!shared_) return info.Env().Null();
    std::unique_lock lock(shared_->mutex);
    const auto rounds = std::exchange(shared_->rounds, {});
    lock.unlock();
    return ToArray(info.Env(), rounds);
  }

  void Close(const Napi::CallbackInfo&) { Stop(); }

 private:
  void Stop() {
    if (!shared_) return;
    const std::lock_guard lock(shared_->mutex);
    shared_->is_stopped = true;
    shared_->stopped.notify_one();
  }

  std::shared_ptr<Shared> shared_;  // Null without NVML.
};

}  // namespace

void ExportSurveyor(Napi::Env env, Napi::Object exports) {
  exports.Set("Surveyor",
              Surveyor::DefineClass(env, "Surveyor",
                                    {Surveyor::InstanceMethod<&Surveyor::Take>("take"),
                                     Surveyor::InstanceMethod<&Surveyor::Close>("close")}));
}

}  // namespace warpwatch
