// What a survey of the node's GPUs calls in NVML, beyond nvml_api.h. The GPU tests check these
// layouts and constants against the vendor's header.
#pragma once

#include "nvml_api.h"

namespace warpwatch::nvml {

inline constexpr Status kNotSupported = 3;
inline constexpr Status kNoPermission = 4;
inline constexpr Status kNotFound = 6;

inline constexpr int kSmClock = 1;
inline constexpr int kMemoryClock = 2;
inline constexpr int kDieSensor = 0;
inline constexpr int kCorrectedErrors = 0;
inline constexpr int kUncorrectedErrors = 1;
inline constexpr int kSinceDriverLoad = 0;
inline constexpr uint32_t kMigEnabled = 1;
inline constexpr uint32_t kMemoryTemperatureField = 82;
inline constexpr uint64_t kXidEvents = 8;
inline constexpr uint32_t kNoInstance = UINT32_MAX;
inline constexpr uint64_t kNoValue = UINT64_MAX;

inline constexpr uint32_t kGpmEngineActivity = 1;
inline constexpr uint32_t kGpmSmActivity = 2;
inline constexpr uint32_t kGpmSmOccupancy = 3;
inline constexpr uint32_t kGpmTensorActivity = 5;
inline constexpr uint32_t kGpmDramActivity = 10;
inline constexpr uint32_t kGpmPcieSent = 20;
inline constexpr uint32_t kGpmPcieReceived = 21;

using EventSet = struct OpaqueEventSet*;
using GpmSample = struct OpaqueGpmSample*;

struct Memory {
  uint32_t size_and_version = 40 | 2 << 24;
  uint64_t total_bytes, reserved_bytes, free_bytes, used_bytes;
};

struct PciAddress {
  char short_text[16];
  uint32_t numbers[5];
  char text[32];
};

struct ListedProcess {
  uint32_t pid;
  uint64_t memory_bytes;
  uint32_t instance_ids[2];
};

struct ProcessLoad {
  uint32_t pid;
  uint64_t epoch_us;
  uint32_t busy_percent;
  uint32_t other_percents[3];
};

struct SliceShape {
  uint32_t sm_count;
  uint32_t engine_counts[5];
  uint32_t instance_parts;
  uint32_t compute_parts;
  uint64_t memory_mib;
};

struct Event {
  Device device;
  uint64_t type;
  uint64_t xid;
  uint32_t instance_id;
  uint32_t compute_instance_id;
};

struct Field {
  uint32_t id;
  uint32_t scope;
  int64_t times_us[2];
  int type;
  Status status;
  uint32_t value;
  uint32_t rest_of_union;
};

struct GpmSupport {
  uint32_t version = 1;
  uint32_t is_supported = 0;
};

struct GpmMetric {
  uint32_t id;
  Status status;
  double value;
  const char* labels[3];
};

struct GpmQuery {
  uint32_t version = 1;
  uint32_t count;
  GpmSample earlier, later;
  GpmMetric metrics[1024];  // The driver's array grows with each release.
};

struct SurveyApi : Api {
  using Text = Function<Device, char*, uint32_t>;
  using Count = Function<Device, uint32_t*>;
  using Pair = Function<Device, uint32_t*, uint32_t*>;
  using Total = Function<Device, uint64_t*>;
  using Chosen = Function<Device, int, uint32_t*>;
  using List = Function<Device, uint32_t*, ListedProcess*>;

  Function<> shut_down{library, "nvmlShutdown"};
  Function<char*, uint32_t> get_driver{library, "nvmlSystemGetDriverVersion"};
  Function<uint32_t, Device*> get_device{library, "nvmlDeviceGetHandleByIndex_v2"};
  Text get_uuid{library, "nvmlDeviceGetUUID"};
  Text get_name{library, "nvmlDeviceGetName"};
  Count get_minor_number{library, "nvmlDeviceGetMinorNumber"};
  Pair get_capability{library, "nvmlDeviceGetCudaComputeCapability"};
  Function<Device, PciAddress*> get_pci_address{library, "nvmlDeviceGetPciInfo_v3"};

  Pair get_mig_mode{library, "nvmlDeviceGetMigMode"};
  Count get_max_slices{library, "nvmlDeviceGetMaxMigDeviceCount"};
  Function<Device, uint32_t, Device*> get_slice{library, "nvmlDeviceGetMigDeviceHandleByIndex"};
  Count get_instance_id{library, "nvmlDeviceGetGpuInstanceId"};
  Function<Device, SliceShape*> get_shape{library, "nvmlDeviceGetAttributes_v2"};

  List list_compute{library, "nvmlDeviceGetComputeRunningProcesses_v3"};
  List list_graphics{library, "nvmlDeviceGetGraphicsRunningProcesses_v3"};
  List list_mps{library, "nvmlDeviceGetMPSComputeRunningProcesses_v3"};
  Function<Device, ProcessLoad*, uint32_t*, uint64_t> get_process_loads{
      library, "nvmlDeviceGetProcessUtilization"};

  Function<Device, Memory*> get_memory{library, "nvmlDeviceGetMemoryInfo_v2"};
  Pair get_encoder_load{library, "nvmlDeviceGetEncoderUtilization"};
  Pair get_decoder_load{library, "nvmlDeviceGetDecoderUtilization"};
  Count get_power{library, "nvmlDeviceGetPowerUsage"};
  Count get_power_limit{library, "nvmlDeviceGetEnforcedPowerLimit"};
  Total get_energy{library, "nvmlDeviceGetTotalEnergyConsumption"};
  Chosen get_clock{library, "nvmlDeviceGetClockInfo"};
  Chosen get_temperature{library, "nvmlDeviceGetTemperature"};
  Count get_fan_speed{library, "nvmlDeviceGetFanSpeed"};
  Total get_throttling{library, "nvmlDeviceGetCurrentClocksThrottleReasons"};
  Count get_pcie_replays{library, "nvmlDeviceGetPcieReplayCounter"};
  Function<Device, int, Field*> get_fields{library, "nvmlDeviceGetFieldValues"};
  Function<Device, int, int, uint64_t*> get_ecc_errors{library, "nvmlDeviceGetTotalEccErrors"};
  Function<Device, uint32_t*, uint32_t*, uint32_t*, uint32_t*> get_remapped_rows{
      library, "nvmlDeviceGetRemappedRows"};

  Function<EventSet*> create_events{library, "nvmlEventSetCreate"};
  Function<EventSet> free_events{library, "nvmlEventSetFree"};
  Function<Device, uint64_t, EventSet> register_events{library, "nvmlDeviceRegisterEvents"};
  Function<EventSet, Event*, uint32_t> wait_for_event{library, "nvmlEventSetWait_v2"};

  Function<Device, GpmSupport*> get_gpm_support{library, "nvmlGpmQueryDeviceSupport"};
  Function<GpmSample*> create_gpm_sample{library, "nvmlGpmSampleAlloc"};
  Function<GpmSample> free_gpm_sample{library, "nvmlGpmSampleFree"};
  Function<Device, GpmSample> sample_gpm{library, "nvmlGpmSampleGet"};
  Function<Device, uint32_t, GpmSample> sample_slice_gpm{library, "nvmlGpmMigSampleGet"};
  Function<GpmQuery*> compute_gpm{library, "nvmlGpmMetricsGet"};
};

// Anything else only means that this GPU, driver or user has no such reading.
inline bool IsFailure(Status status) {
  return status != kSuccess && status != kNotSupported && status != kNoPermission &&
         status != kFunctionNotFound && status != kInsufficientSize;
}

}  // namespace warpwatch::nvml
