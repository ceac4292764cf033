// It compiles only if warpwatch's own declarations of NVML agree with the vendor's header.
#include <nvml.h>

#include <cstddef>

#include "survey_api.h"

using namespace warpwatch::nvml;

#define SAME(a, b) static_assert(static_cast<uint64_t>(a) == static_cast<uint64_t>(b))
#define SIZE(Ours, Theirs) SAME(sizeof(Ours), sizeof(Theirs))
#define AT(Ours, ours, Theirs, theirs) SAME(offsetof(Ours, ours), offsetof(Theirs, theirs))

SAME(kNotSupported, NVML_ERROR_NOT_SUPPORTED);
SAME(kNoPermission, NVML_ERROR_NO_PERMISSION);
SAME(kNotFound, NVML_ERROR_NOT_FOUND);
SAME(kInsufficientSize, NVML_ERROR_INSUFFICIENT_SIZE);
SAME(kFunctionNotFound, NVML_ERROR_FUNCTION_NOT_FOUND);
SAME(kSmClock, NVML_CLOCK_SM);
SAME(kMemoryClock, NVML_CLOCK_MEM);
SAME(kDieSensor, NVML_TEMPERATURE_GPU);
SAME(kCorrectedErrors, NVML_MEMORY_ERROR_TYPE_CORRECTED);
SAME(kUncorrectedErrors, NVML_MEMORY_ERROR_TYPE_UNCORRECTED);
SAME(kSinceDriverLoad, NVML_VOLATILE_ECC);
SAME(kMigEnabled, NVML_DEVICE_MIG_ENABLE);
SAME(kMemoryTemperatureField, NVML_FI_DEV_MEMORY_TEMP);
SAME(kXidEvents, nvmlEventTypeXidCriticalError);
SAME(kNoValue, NVML_VALUE_NOT_AVAILABLE);
SAME(kGpmEngineActivity, NVML_GPM_METRIC_GRAPHICS_UTIL);
SAME(kGpmSmActivity, NVML_GPM_METRIC_SM_UTIL);
SAME(kGpmSmOccupancy, NVML_GPM_METRIC_SM_OCCUPANCY);
SAME(kGpmTensorActivity, NVML_GPM_METRIC_ANY_TENSOR_UTIL);
SAME(kGpmDramActivity, NVML_GPM_METRIC_DRAM_BW_UTIL);
SAME(kGpmPcieSent, NVML_GPM_METRIC_PCIE_TX_PER_SEC);
SAME(kGpmPcieReceived, NVML_GPM_METRIC_PCIE_RX_PER_SEC);

SIZE(Memory, nvmlMemory_v2_t);
SAME(Memory{}.size_and_version, nvmlMemory_v2);
AT(Memory, total_bytes, nvmlMemory_v2_t, total);
AT(Memory, reserved_bytes, nvmlMemory_v2_t, reserved);
AT(Memory, free_bytes, nvmlMemory_v2_t, free);
AT(Memory, used_bytes, nvmlMemory_v2_t, used);
SIZE(PciAddress, nvmlPciInfo_t);
AT(PciAddress, text, nvmlPciInfo_t, busId);
SIZE(ListedProcess, nvmlProcessInfo_t);
AT(ListedProcess, memory_bytes, nvmlProcessInfo_t, usedGpuMemory);
SIZE(ProcessLoad, nvmlProcessUtilizationSample_t);
AT(ProcessLoad, busy_percent, nvmlProcessUtilizationSample_t, smUtil);
SIZE(SliceShape, nvmlDeviceAttributes_t);
AT(SliceShape, instance_parts, nvmlDeviceAttributes_t, gpuInstanceSliceCount);
AT(SliceShape, compute_parts, nvmlDeviceAttributes_t, computeInstanceSliceCount);
AT(SliceShape, memory_mib, nvmlDeviceAttributes_t, memorySizeMB);
SIZE(Event, nvmlEventData_t);
AT(Event, xid, nvmlEventData_t, eventData);
AT(Event, instance_id, nvmlEventData_t, gpuInstanceId);
SIZE(Field, nvmlFieldValue_t);
AT(Field, status, nvmlFieldValue_t, nvmlReturn);
AT(Field, value, nvmlFieldValue_t, value);
SIZE(GpmSupport, nvmlGpmSupport_t);
SAME(GpmSupport{}.version, NVML_GPM_SUPPORT_VERSION);
SIZE(GpmMetric, nvmlGpmMetric_t);
AT(GpmMetric, value, nvmlGpmMetric_t, value);
SAME(GpmQuery{}.version, NVML_GPM_METRICS_GET_VERSION);
AT(GpmQuery, later, nvmlGpmMetricsGet_t, sample2);
AT(GpmQuery, metrics, nvmlGpmMetricsGet_t, metrics);
static_assert(sizeof(GpmQuery) >= sizeof(nvmlGpmMetricsGet_t));

int main() {}
