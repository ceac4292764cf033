// Reads one GPU or MIG slice, round after round. Some calls cost milliseconds of CPU, so they are
// made seldom, or not at all while nobody is on the GPU.
#pragma once

#include "nvml_meter.h"
#include "survey_gpm.h"

namespace warpwatch::nvml {

struct Place {
  Device handle;
  Device gpu;  // The same, unless it is a slice.
  uint32_t instance_id = kNoInstance;
  bool is_split = false;
  // GPM counts for a MIG instance, which several slices can share.
  bool has_own_counters = true;
  std::string uuid;
  Description description;
};

// Empty if it cannot be read.
std::string ReadText(const SurveyApi::Text& read, Device device);

class DeviceSurvey {
 public:
  DeviceSurvey(const SurveyApi& api, Place place, int64_t period_ns);

  const Place& place() const { return place_; }

  // A failure means that the device is lost or gone, and that `into` is not to be used.
  Status Read(SurveyedDevice& into);

 private:
  bool is_slice() const { return place_.handle != place_.gpu; }

  Status ReadOccupants(SurveyedDevice& into);
  void ReadBusyTime(SurveyedDevice& into);
  void ReadProcessLoads(SurveyedDevice& into) const;
  void ReadActivity(SurveyedDevice& into, bool is_due);
  void ReadSensors();

  const SurveyApi& api_;
  const Place place_;
  const int64_t period_ns_;
  Meter meter_;
  Gpm gpm_;
  int64_t end_ns_ = 0;
  int64_t sensors_due_ns_ = 0;
  int vacant_rounds_ = 0;
  std::optional<double> busy_percent_;
  Figures activity_;
  Figures sensors_;
  std::optional<uint64_t> throttle_bits_;
};

}  // namespace warpwatch::nvml
