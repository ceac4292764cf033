#include "survey_device.h"

namespace warpwatch::nvml {
namespace {

constexpr uint32_t kMaxProcesses = 256;
constexpr uint32_t kMaxProcessLoads = 1024;
// A CUDA context takes more than this, also one whose process the driver does not list.
constexpr uint64_t kMaxVacantBytes = 128 << 20;
constexpr int kSensorRounds = 10;
constexpr int kVacantSensorRounds = 30;
// By then a whole interval has been measured with nobody on the GPU.
constexpr int kRoundsUntilRest = 3;
constexpr int kMaxIntervalRounds = 3;
constexpr int64_t kJitterNs = 10'000'000;

// False if the list is not whole.
bool AddProcesses(const SurveyApi::List& list, Device device, const char* kind, Status& status,
                  std::vector<SurveyedProcess>& into) {
  // Some 535 drivers write longer entries. They need the room, and show as a pid of 0.
  ListedProcess listed[2 * kMaxProcesses];
  uint32_t count = kMaxProcesses;
  status = list(device, &count, listed);
  if (status != kSuccess || count > kMaxProcesses) return false;
  for (uint32_t i = 0; i < count; ++i) {
    const uint32_t pid = listed[i].pid;
    if (pid == 0) return false;
    if (std::any_of(into.begin(), into.end(), [&](auto& it) { return it.pid == pid; })) continue;
    into.push_back({pid, kind, {}});
    if (listed[i].memory_bytes == kNoValue) continue;
    into.back().figures.emplace_back("memoryBytes", listed[i].memory_bytes);
  }
  return true;
}

}  // namespace

std::string ReadText(const SurveyApi::Text& read, Device device) {
  char text[97] = {};
  return read(device, text, sizeof text - 1) == kSuccess ? text : "";
}

DeviceSurvey::DeviceSurvey(const SurveyApi& api, Place place, int64_t period_ns)
    : api_(api),
      place_(std::move(place)),
      period_ns_(period_ns),
      meter_(place_.uuid),
      gpm_(api, place_.gpu, place_.instance_id) {}

Status DeviceSurvey::Read(SurveyedDevice& into) {
  // After a change of the MIG layout, the handle can stand for another slice.
  if (is_slice() && ReadText(api_.get_uuid, place_.handle) != place_.uuid) return kNotFound;
  if (const Status status = ReadOccupants(into); IsFailure(status)) return status;
  into.description = place_.description;
  into.is_split = place_.is_split;

  const int64_t now_ns = NowNs();
  // Nobody knows who was on the GPU during a hang, so that time is left out.
  if (now_ns - end_ns_ > kMaxIntervalRounds * period_ns_ + kPeriod.count()) {
    end_ns_ = now_ns;
    sensors_due_ns_ = vacant_rounds_ = 0;
    busy_percent_.reset();
    gpm_.Forget();
  }
  const bool was_resting = vacant_rounds_ == kRoundsUntilRest;
  vacant_rounds_ = into.is_vacant ? std::min(vacant_rounds_ + 1, kRoundsUntilRest) : 0;
  const bool is_resting = vacant_rounds_ == kRoundsUntilRest;
  // A sample from long ago would thin out the work that has just begun.
  if (was_resting && !is_resting) gpm_.Forget();
  const bool is_due = now_ns >= sensors_due_ns_ || was_resting != is_resting;
  if (is_due) {
    sensors_due_ns_ = now_ns + (is_resting ? kVacantSensorRounds : kSensorRounds) * period_ns_;
  }

  into.start_ns = end_ns_;
  into.end_ns = now_ns;
  if (!place_.is_split && place_.has_own_counters) ReadActivity(into, is_due);
  if (!place_.is_split && !is_slice()) ReadBusyTime(into);
  end_ns_ = into.end_ns;
  if (is_slice()) return kSuccess;

  if (is_due) ReadSensors();
  into.figures.insert(into.figures.end(), sensors_.begin(), sensors_.end());
  if (uint64_t bits = 0; is_due || !is_resting) {
    throttle_bits_.reset();
    if (api_.get_throttling(place_.gpu, &bits) == kSuccess) throttle_bits_ = bits;
  }
  if (throttle_bits_) into.figures.emplace_back("throttleBits", *throttle_bits_ & UINT32_MAX);
  return kSuccess;
}

Status DeviceSurvey::ReadOccupants(SurveyedDevice& into) {
  Memory memory{};
  Status status = api_.get_memory(place_.handle, &memory);
  if (IsFailure(status)) return status;
  const bool has_memory = status == kSuccess;
  if (has_memory) {
    into.figures = {{"memoryTotalBytes", memory.total_bytes},
                    {"memoryReservedBytes", memory.reserved_bytes},
                    {"memoryFreeBytes", memory.free_bytes},
                    {"memoryUsedBytes", memory.used_bytes}};
  }
  into.is_vacant = has_memory && memory.used_bytes < kMaxVacantBytes;
  if (place_.is_split) return kSuccess;

  // An MPS client can be in the compute list too, so its own list comes first.
  std::vector<SurveyedProcess> processes;
  const auto add = [&](const SurveyApi::List& list, const char* kind, bool is_optional) {
    return AddProcesses(list, place_.handle, kind, status, processes) ||
           (is_optional && status != kSuccess && status != kInsufficientSize);
  };
  const bool is_whole = add(api_.list_mps, "mps", true) &&
                        add(api_.list_compute, "compute", false) &&
                        add(api_.list_graphics, "graphics", true);
  into.is_vacant &= is_whole && processes.empty();
  if (is_whole) into.processes = std::move(processes);

  Utilization load{};
  if (!is_slice() && api_.get_utilization(place_.gpu, &load) == kSuccess) {
    into.figures.emplace_back("memoryBusyPercent", load.memory_percent);
    into.is_vacant &= load.gpu_percent == 0;
  }
  return is_whole ? kSuccess : status;
}

// The interval is moved onto the driver's own periods, so that its figure is of just that time.
void DeviceSurvey::ReadBusyTime(SurveyedDevice& into) {
  if (vacant_rounds_ < kRoundsUntilRest || busy_percent_ != 0.0) {
    const auto readings = meter_.Read(api_);
    if (!readings) {
      busy_percent_.reset();
      return;
    }
    double weighted_ns = 0;
    into.end_ns = into.start_ns;
    for (const Reading& reading : *readings) {
      if (reading.end_ns <= into.end_ns) continue;
      if (reading.start_ns > into.end_ns + kJitterNs) {
        into.start_ns = into.end_ns = reading.start_ns;
        weighted_ns = 0;
      }
      weighted_ns += static_cast<double>(reading.end_ns - into.end_ns) * reading.busy_percent;
      into.end_ns = reading.end_ns;
    }
    if (into.end_ns > into.start_ns) busy_percent_ = weighted_ns / (into.end_ns - into.start_ns);
  }
  if (!busy_percent_) return;
  into.figures.emplace_back("busyPercent", *busy_percent_);
  if (into.processes && !into.processes->empty()) ReadProcessLoads(into);
}

void DeviceSurvey::ReadProcessLoads(SurveyedDevice& into) const {
  ProcessLoad loads[kMaxProcessLoads];
  uint32_t count = 0;
  if (busy_percent_ != 0.0) {
    const int64_t offset_ns = NowNs<std::chrono::system_clock>() - NowNs();
    const int64_t since_ns = into.start_ns + kJitterNs + offset_ns;
    count = kMaxProcessLoads;
    if (api_.get_process_loads(place_.gpu, loads, &count, since_ns / 1000) != kSuccess) return;
  }
  // The driver leaves out a process that did nothing.
  for (SurveyedProcess& process : *into.processes) {
    double sum = 0;
    int entries = 0;
    for (uint32_t i = 0; i < std::min(count, kMaxProcessLoads); ++i) {
      if (loads[i].pid != process.pid) continue;
      sum += loads[i].busy_percent;
      ++entries;
    }
    const double percent = entries ? sum / entries : 0;
    if (percent <= 100) process.figures.emplace_back("busyPercent", percent);
  }
}

// At rest, the last figures stand for as long as the sensors' do.
void DeviceSurvey::ReadActivity(SurveyedDevice& into, bool is_due) {
  if (vacant_rounds_ < kRoundsUntilRest || is_due) activity_ = gpm_.Read();
  into.figures.insert(into.figures.end(), activity_.begin(), activity_.end());
}

void DeviceSurvey::ReadSensors() {
  const Device gpu = place_.gpu;
  uint32_t count = 0, unused = 0;
  uint64_t total = 0;
  sensors_.clear();
  const auto keep = [&](const char* name, Status status, const auto& value) {
    if (status == kSuccess) sensors_.emplace_back(name, value);
  };
  keep("powerMilliwatts", api_.get_power(gpu, &count), count);
  keep("powerLimitMilliwatts", api_.get_power_limit(gpu, &count), count);
  keep("energyMillijoules", api_.get_energy(gpu, &total), total);
  keep("smClockMhz", api_.get_clock(gpu, kSmClock, &count), count);
  keep("memoryClockMhz", api_.get_clock(gpu, kMemoryClock, &count), count);
  keep("temperatureCelsius", api_.get_temperature(gpu, kDieSensor, &count), count);
  keep("fanPercent", api_.get_fan_speed(gpu, &count), count);
  keep("encoderPercent", api_.get_encoder_load(gpu, &count, &unused), count);
  keep("decoderPercent", api_.get_decoder_load(gpu, &count, &unused), count);
  keep("pcieReplays", api_.get_pcie_replays(gpu, &count), count);
  keep("eccCorrected", api_.get_ecc_errors(gpu, kCorrectedErrors, kSinceDriverLoad, &total), total);
  keep("eccUncorrected", api_.get_ecc_errors(gpu, kUncorrectedErrors, kSinceDriverLoad, &total),
       total);

  uint32_t uncorrectable = 0, has_failed = 0;
  const Status rows = api_.get_remapped_rows(gpu, &count, &uncorrectable, &unused, &has_failed);
  keep("correctableRemappedRows", rows, count);
  keep("uncorrectableRemappedRows", rows, uncorrectable);
  keep("rowRemapFailure", rows, has_failed);

  // A GPU whose memory has no sensor can answer 0.
  Field field{};
  field.id = kMemoryTemperatureField;
  if (api_.get_fields(gpu, 1, &field) == kSuccess && field.value > 0) {
    keep("memoryTemperatureCelsius", field.status, field.value);
  }
}

}  // namespace warpwatch::nvml
