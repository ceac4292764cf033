// Finds the node's GPUs and MIG slices, and keeps finding them as they change or fail.
#pragma once

#include "survey_device.h"

namespace warpwatch::nvml {

class NodeSurvey {
 public:
  NodeSurvey(const SurveyApi& api, int64_t period_ns) : api_(api), period_ns_(period_ns) {}
  NodeSurvey(const NodeSurvey&) = delete;
  NodeSurvey& operator=(const NodeSurvey&) = delete;
  ~NodeSurvey() { Stop(); }

  Round Read();

 private:
  void Discover();
  void Stop();
  Status FindGpu(uint32_t index, std::vector<Place>& into);
  void FindSlices(const Place& gpu, std::vector<Place>& into) const;
  void TakeXids(std::vector<Xid>& into) const;

  const SurveyApi& api_;
  const int64_t period_ns_;
  bool has_started_ = false;
  int rounds_until_discovery_ = 0;
  std::optional<Failure> failure_;  // Of the last discovery.
  std::vector<std::unique_ptr<DeviceSurvey>> devices_;
  // Every GPU seen since NVML started. One that is lost still has Xid errors to tell.
  std::vector<Place> known_gpus_;
  EventSet events_ = nullptr;
};

}  // namespace warpwatch::nvml
