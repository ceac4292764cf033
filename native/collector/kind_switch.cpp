#include "kind_switch.h"

#include <algorithm>

namespace warpwatch {
namespace {

constexpr uint32_t kCallbackIdLimit = 2048;

CuptiApi::Result ConfigureUnifiedMemory(const CuptiApi& cupti) {
  using namespace cupti::activity_unified_memory_counter_kind;
  std::vector<cupti::UnifiedMemoryCounterConfig> counters;
  for (const uint32_t kind :
       {kBytesTransferHtod, kBytesTransferDtoh, kBytesTransferDtod, kCpuPageFaultCount,
        kGpuPageFault, kThrashing, kThrottling, kRemoteMap}) {
    counters.push_back(
        {cupti::activity_unified_memory_counter_scope::kProcessAllDevices, kind, 0, 1});
  }
  return cupti.ActivityConfigureUnifiedMemoryCounter(counters.data(),
                                                     static_cast<uint32_t>(counters.size()));
}

}  // namespace

std::vector<KindSwitch::Refusal> KindSwitch::Set(KindSet wanted, bool is_in_init,
                                                 KindSet launches_only) {
  using cupti::activity_kind::kConcurrentKernel;
  wanted &= ~refused_;
  wanted |= enabled_ & OperationKinds().reset(kConcurrentKernel);
  // Enabling a kind again brings back all its calls.
  enabled_ &= ~(narrowed_ & wanted & ~launches_only);
  std::vector<Refusal> refusals;
  for (uint32_t turn = 0; turn < kKindLimit && wanted != enabled_; ++turn) {
    const uint32_t kind = (kConcurrentKernel + turn) % kKindLimit;
    if (wanted[kind] == enabled_[kind]) continue;
    if (!wanted[kind]) {
      Disable(kind);
    } else if (const auto result = Enable(kind, is_in_init); result == cupti::result::kSuccess) {
      enabled_.set(kind);
      narrowed_.reset(kind);
      enabled_in_init_[kind] = is_in_init;
    } else if (result != cupti::result::kErrorNotReady || !LateKinds()[kind] ||
               --retries_left_ < 0) {
      refused_.set(kind);
      refusals.push_back({kind, cupti_.Describe(result)});
      if (kind == kConcurrentKernel) break;
    }
  }
  for (const uint32_t kind : {cupti::activity_kind::kRuntime, cupti::activity_kind::kDriver}) {
    if (launches_only[kind] && enabled_[kind] && !narrowed_[kind]) NarrowToLaunches(kind);
  }
  return refusals;
}

void KindSwitch::Pause() {
  Set((enabled_ & ~narrowed_).reset(cupti::activity_kind::kConcurrentKernel), false);
}

// Enabling just the launches, without their kind, does nothing once the runtime has started.
void KindSwitch::NarrowToLaunches(uint32_t kind) {
  narrowed_.set(kind);
  const auto keep_only = [&](uint32_t domain, const auto& launches, auto enable) {
    if (!enable || !cupti_.GetCallbackName) return;
    for (uint32_t id = 1; id < kCallbackIdLimit; ++id) {
      if (std::binary_search(std::begin(launches), std::end(launches), id)) continue;
      // Only an id that this CUPTI has a name for is known to be within its tables.
      const char* name = nullptr;
      if (cupti_.GetCallbackName(domain, id, &name) == cupti::result::kSuccess) enable(id, 0);
    }
  };
  using namespace cupti::callback_domain;
  if (kind == cupti::activity_kind::kRuntime) {
    keep_only(kRuntimeApi, cupti::kRuntimeLaunchCallbacks, cupti_.ActivityEnableRuntimeApi);
  } else {
    keep_only(kDriverApi, cupti::kDriverLaunchCallbacks, cupti_.ActivityEnableDriverApi);
  }
}

CuptiApi::Result KindSwitch::Enable(uint32_t kind, bool is_in_init) {
  if (kind == cupti::activity_kind::kUnifiedMemoryCounter) {
    if (const auto result = ConfigureUnifiedMemory(cupti_)) return result;
  }
  return activity_.Enable(kind, !is_in_init && InventoryKinds()[kind]);
}

void KindSwitch::Disable(uint32_t kind) {
  activity_.Disable(kind);
  // For a kind enabled before its context existed, the first disable succeeds and does nothing.
  if (enabled_in_init_[kind]) {
    activity_.Enable(kind, false);
    activity_.Disable(kind);
  }
  enabled_.reset(kind);
  narrowed_.reset(kind);
}

}  // namespace warpwatch
