// The activity counters of Hopper and later, for a GPU or one MIG instance of it.
#pragma once

#include <algorithm>
#include <memory>

#include "survey_api.h"
#include "survey_round.h"

namespace warpwatch::nvml {

class Gpm {
 public:
  Gpm(const SurveyApi& api, Device gpu, uint32_t instance_id)
      : api_(api), gpu_(gpu), instance_id_(instance_id) {
    GpmSupport support;
    is_supported_ = api.get_gpm_support(gpu, &support) == kSuccess && support.is_supported &&
                    api.create_gpm_sample(&earlier_) == kSuccess &&
                    api.create_gpm_sample(&later_) == kSuccess;
  }
  Gpm(const Gpm&) = delete;
  Gpm& operator=(const Gpm&) = delete;
  ~Gpm() {
    if (earlier_) api_.free_gpm_sample(earlier_);
    if (later_) api_.free_gpm_sample(later_);
  }

  // The means since the last call. It gives nothing the first time, or after `Forget`.
  Figures Read() {
    if (!is_supported_) return {};
    std::swap(earlier_, later_);
    const Status status = instance_id_ == kNoInstance
                              ? api_.sample_gpm(gpu_, later_)
                              : api_.sample_slice_gpm(gpu_, instance_id_, later_);
    const bool had_sample = std::exchange(has_sample_, status == kSuccess);
    return had_sample && has_sample_ ? Compute() : Figures{};
  }

  void Forget() { has_sample_ = false; }

 private:
  struct Wanted {
    uint32_t id;
    const char* name;
    bool is_percent;
  };

  static constexpr Wanted kWanted[] = {
      {kGpmEngineActivity, "enginePercent", true},
      {kGpmSmActivity, "smPercent", true},
      {kGpmSmOccupancy, "occupancyPercent", true},
      {kGpmTensorActivity, "tensorPercent", true},
      {kGpmDramActivity, "dramPercent", true},
      {kGpmPcieSent, "pcieSentMibPerSecond", false},
      {kGpmPcieReceived, "pcieReceivedMibPerSecond", false},
  };
  // Counters that are read at slightly different instants can give a little over 100.
  static constexpr double kMaxPercent = 105;

  Figures Compute() const {
    const auto query = std::make_unique<GpmQuery>();
    query->earlier = earlier_;
    query->later = later_;
    for (const Wanted& wanted : kWanted) query->metrics[query->count++].id = wanted.id;
    if (api_.compute_gpm(query.get()) != kSuccess) return {};
    Figures figures;
    const GpmMetric* metric = query->metrics;
    for (const auto& [id, name, is_percent] : kWanted) {
      const auto& [_, status, value, labels] = *metric++;
      if (status != kSuccess || !(value >= 0) || (is_percent && value > kMaxPercent)) continue;
      figures.emplace_back(name, is_percent ? std::min(value, 100.0) : value);
    }
    return figures;
  }

  const SurveyApi& api_;
  const Device gpu_;
  const uint32_t instance_id_;
  GpmSample earlier_ = nullptr;
  GpmSample later_ = nullptr;
  bool is_supported_ = false;
  bool has_sample_ = false;
};

}  // namespace warpwatch::nvml
