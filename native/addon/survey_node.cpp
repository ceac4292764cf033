#include "survey_node.h"

#include <cstring>

namespace warpwatch::nvml {
namespace {

constexpr int kDiscoveryRounds = 10;
constexpr int kRetryRounds = 2;
constexpr uint32_t kMaxGpus = 64;
constexpr uint32_t kMaxSlices = 16;
constexpr int kMaxEventsPerRound = 64;

Description Describe(const SurveyApi& api, Device gpu, uint32_t index) {
  Description it{{}, {{"index", index}}};
  if (std::string name = ReadText(api.get_name, gpu); !name.empty()) {
    it.texts.emplace_back("model", name);
  }
  if (char text[81] = {}; api.get_driver(text, sizeof text - 1) == kSuccess) {
    it.texts.emplace_back("driverVersion", text);
  }
  if (PciAddress pci{}; api.get_pci_address(gpu, &pci) == kSuccess) {
    it.texts.emplace_back("pciBusId", std::string(pci.text, strnlen(pci.text, sizeof pci.text)));
  }
  if (uint32_t major = 0, minor = 0; api.get_capability(gpu, &major, &minor) == kSuccess) {
    it.texts.emplace_back("architecture", std::to_string(major) + "." + std::to_string(minor));
  }
  if (uint32_t number = 0; api.get_minor_number(gpu, &number) == kSuccess) {
    it.figures.emplace_back("minorNumber", number);
  }
  return it;
}

// A slice's name ends with its profile. Failing that, its memory is rounded up to name one.
std::string ProfileOf(const std::string& name, const SliceShape& shape) {
  if (const size_t at = name.rfind("MIG "); at != std::string::npos) return name.substr(at + 4);
  const uint64_t gib = (shape.memory_mib + 1023) / 1024;
  return std::to_string(shape.instance_parts) + "g." + std::to_string(gib) + "gb";
}

bool IsSame(const Place& a, const Place& b) {
  return a.uuid == b.uuid && a.handle == b.handle && a.instance_id == b.instance_id &&
         a.is_split == b.is_split && a.has_own_counters == b.has_own_counters;
}

}  // namespace

Round NodeSurvey::Read() {
  Round round;
  round.at_ns = NowNs();
  if (--rounds_until_discovery_ <= 0) Discover();
  round.failure = failure_;
  TakeXids(round.xids);
  for (const auto& device : devices_) {
    SurveyedDevice surveyed;
    const Status status = device->Read(surveyed);
    if (status == kSuccess) {
      round.devices.push_back(std::move(surveyed));
      continue;
    }
    // A slice that has gone is no fault.
    const Place& place = device->place();
    if (place.handle == place.gpu) round.failure = Failure{place.uuid, status};
    rounds_until_discovery_ = std::min(rounds_until_discovery_, kRetryRounds);
  }
  if (round.failure) rounds_until_discovery_ = std::min(rounds_until_discovery_, kRetryRounds);
  // Handles do not outlive the driver.
  if (round.failure && round.devices.empty()) {
    failure_ = round.failure;
    Stop();
  }
  return round;
}

void NodeSurvey::Discover() {
  rounds_until_discovery_ = kDiscoveryRounds;
  failure_.reset();
  Status status = has_started_ ? kSuccess : api_.init();
  has_started_ = status == kSuccess;
  uint32_t count = 0;
  if (has_started_) status = api_.count_devices(&count);
  if (status != kSuccess) failure_ = Failure{"the driver", status};

  std::vector<Place> places;
  for (uint32_t index = 0; !IsFailure(status) && index < std::min(count, kMaxGpus); ++index) {
    const Status found = FindGpu(index, places);
    if (IsFailure(found)) failure_ = Failure{"GPU " + std::to_string(index), found};
  }
  auto before = std::exchange(devices_, {});
  for (Place& place : places) {
    const auto same = std::find_if(before.begin(), before.end(),
                                   [&](auto& it) { return it && IsSame(it->place(), place); });
    devices_.push_back(same != before.end()
                           ? std::move(*same)
                           : std::make_unique<DeviceSurvey>(api_, std::move(place), period_ns_));
  }
}

void NodeSurvey::Stop() {
  devices_.clear();
  known_gpus_.clear();
  if (events_) api_.free_events(std::exchange(events_, nullptr));
  if (std::exchange(has_started_, false)) api_.shut_down();
}

Status NodeSurvey::FindGpu(uint32_t index, std::vector<Place>& into) {
  Place gpu{};
  if (const Status status = api_.get_device(index, &gpu.gpu); status != kSuccess) return status;
  gpu.handle = gpu.gpu;
  char uuid[97] = {};
  const Status named = api_.get_uuid(gpu.gpu, uuid, sizeof uuid - 1);
  if (named != kSuccess) return named;
  gpu.uuid = uuid;
  const auto known = std::find_if(known_gpus_.begin(), known_gpus_.end(),
                                  [&](const Place& it) { return IsSame(it, gpu); });
  if (known != known_gpus_.end()) {
    gpu.description = known->description;
  } else {
    gpu.description = Describe(api_, gpu.gpu, index);
    gpu.description.texts.emplace_back("uuid", gpu.uuid);
    if (!events_ && api_.create_events(&events_) != kSuccess) events_ = nullptr;
    if (events_ && api_.register_events(gpu.gpu, kXidEvents, events_) == kSuccess) {
      gpu.description.figures.emplace_back("watchesXids", 1);
    }
    if (known_gpus_.size() == 2 * kMaxGpus) known_gpus_.erase(known_gpus_.begin());
    known_gpus_.push_back(gpu);
  }

  uint32_t mode = 0, pending_mode = 0;
  const Status status = api_.get_mig_mode(gpu.gpu, &mode, &pending_mode);
  if (IsFailure(status)) return status;
  gpu.is_split = status == kSuccess && mode == kMigEnabled;
  into.push_back(gpu);
  if (gpu.is_split) FindSlices(gpu, into);
  return kSuccess;
}

void NodeSurvey::FindSlices(const Place& gpu, std::vector<Place>& into) const {
  // A GPU has as many parts as it can have slices: 7, or 4 on an A30.
  uint32_t parts = 0;
  if (api_.get_max_slices(gpu.gpu, &parts) != kSuccess) return;
  for (uint32_t index = 0; index < std::min(parts, kMaxSlices); ++index) {
    Place slice = gpu;
    SliceShape shape{};
    if (api_.get_slice(gpu.gpu, index, &slice.handle) != kSuccess ||
        api_.get_instance_id(slice.handle, &slice.instance_id) != kSuccess ||
        api_.get_shape(slice.handle, &shape) != kSuccess || shape.compute_parts == 0) {
      continue;
    }
    slice.uuid = ReadText(api_.get_uuid, slice.handle);
    if (slice.uuid.empty()) continue;
    slice.is_split = false;
    slice.has_own_counters = shape.compute_parts == shape.instance_parts;
    auto& [texts, figures] = slice.description;
    texts.back().second = slice.uuid;
    texts.emplace_back("parentUuid", gpu.uuid);
    texts.emplace_back("profile", ProfileOf(ReadText(api_.get_name, slice.handle), shape));
    figures.emplace_back("instanceId", slice.instance_id);
    figures.emplace_back("smCount", shape.sm_count);
    figures.emplace_back("fraction", std::min(1.0, 1.0 * shape.compute_parts / parts));
    into.push_back(std::move(slice));
  }
}

void NodeSurvey::TakeXids(std::vector<Xid>& into) const {
  for (int i = 0; events_ && i < kMaxEventsPerRound; ++i) {
    Event event{};
    if (api_.wait_for_event(events_, &event, 0) != kSuccess) return;
    const auto gpu = std::find_if(known_gpus_.rbegin(), known_gpus_.rend(),
                                  [&](const Place& it) { return it.gpu == event.device; });
    if (event.type != kXidEvents || gpu == known_gpus_.rend()) continue;
    into.push_back({gpu->uuid, event.instance_id, event.xid});
  }
}

}  // namespace warpwatch::nvml
