// A stand-in for libcupti that keeps the behaviour the collector depends on: a normal flush
// withholds a buffer with unfinished work, and a forced one returns that work with zero times.
// A kernel that runs while kernels are turned off gets the time of the flush as its end.
// FAKE_CUPTI_VERSION sets its API version, and FAKE_CUPTI_FAIL names a function that fails.
#include "fake_cupti.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <list>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "../collector/cupti_abi.h"
#include "nvtx_abi.h"

namespace {

using namespace warpwatch::cupti;

constexpr uint32_t kUnknownRecordBytes = 64;
constexpr uint32_t kCallbackIds = 900;

struct Unfinished {
  uint8_t* start;
  uint8_t* end;
  uint64_t end_ns;
  bool is_spoiled = false;
};

struct Buffer {
  uint8_t* data = nullptr;
  size_t size_bytes = 0;
  size_t valid_bytes = 0;
  std::vector<Unfinished> unfinished;
};

// The layout of a field-selected record, in our terms and in CUPTI's.
struct Selection {
  std::vector<FieldLayout> fields;
  std::vector<ActivityFieldLayoutEntry> entries;
  ActivityRecordLayout record;
};

struct State {
  const pid_t pid = getpid();
  std::mutex mutex;
  void (*request)(uint8_t**, size_t*, size_t*) = nullptr;
  void (*complete)(void*, uint32_t, uint8_t*, size_t, size_t) = nullptr;
  void (*request_v2)(uint8_t**, size_t*, size_t*, void*) = nullptr;
  void (*complete_v2)(uint8_t*, size_t, size_t, const BufferCallbackCompleteInfo*) = nullptr;
  std::map<uint32_t, Selection> selections;
  bool has_unified_memory_counters = false;
  std::set<uint32_t> enabled;
  // By kind and callback id.
  std::set<std::pair<uint32_t, uint64_t>> muted_calls;
  std::set<std::string> strings;
  std::list<Buffer> buffers;
  size_t dropped = 0;
  std::atomic<size_t> calls{0};
  std::atomic<uint64_t> hang_ns{0};
  std::atomic<uint64_t (*)()> clock{nullptr};
  bool expects_zeroed_buffers = false;
  // Devices and contexts, which can be dumped later.
  std::vector<std::pair<uint32_t, std::vector<fake::Field>>> inventory;
};

State& state = *new State;

uint32_t Version() {
  static const char* text = getenv("FAKE_CUPTI_VERSION");
  static const uint32_t version = text ? atoi(text) : kNewestVersion;
  return version;
}

bool IsTransfer(uint32_t kind) {
  return kind == activity_kind::kMemcpy || kind == activity_kind::kMemcpy2 ||
         kind == activity_kind::kMemset;
}

uint32_t Enter(const char* function) {
  if (getpid() != state.pid) abort();  // The real one hangs in a forked child.
  ++state.calls;
  const char* failing = getenv("FAKE_CUPTI_FAIL");
  return failing && strcmp(failing, function) == 0 ? result::kErrorNotInitialized : 0;
}

RecordLayout ClassicLayoutOf(uint32_t kind) {
  RecordLayout found{kind, 0, kUnknownRecordBytes, nullptr, 0};
  for (const RecordLayout& layout : kRecordLayouts) {
    if (layout.kind == kind && layout.min_version <= Version()) found = layout;
  }
  return found;
}

const FieldLayout* FieldOf(const RecordLayout& layout, uint16_t id) {
  const FieldLayout* end = layout.fields + layout.field_count;
  const FieldLayout* found = std::find_if(
      layout.fields, end, [&](const FieldLayout& field) { return field.field_id == id; });
  return found == end ? nullptr : found;
}

// Fields lie in the order asked for, each aligned to its size.
void Select(uint32_t kind, const std::vector<int>& ids) {
  if (state.selections.count(kind)) return;
  Selection& selection = state.selections[kind];
  const RecordLayout classic = ClassicLayoutOf(kind);
  size_t at = 0;
  for (const int id : ids) {
    const FieldLayout* known = FieldOf(classic, static_cast<uint16_t>(id));
    FieldLayout field = known ? *known : FieldLayout{static_cast<uint16_t>(id), 0, 8, {}, 0, 0};
    const size_t alignment = std::min<size_t>(field.size_bytes & -field.size_bytes, 8);
    at = (at + alignment - 1) / alignment * alignment;
    field.offset_bytes = static_cast<uint16_t>(at);
    field.bit_shift = 0;
    selection.fields.push_back(field);
    selection.entries.push_back(
        {sizeof(ActivityFieldLayoutEntry), id, at, field.size_bytes, alignment});
    at += field.size_bytes;
  }
  selection.record = {sizeof selection.record, selection.entries.data(), ids.size(),
                      (at + 7) / 8 * 8};
}

RecordLayout LayoutOf(uint32_t kind) {
  if (!state.complete_v2) return ClassicLayoutOf(kind);
  std::vector<int> all;
  for (const SelectableRecord& record : kSelectableRecords) {
    for (uint32_t i = 0; record.kind == kind && i < record.field_count; ++i) {
      all.push_back(record.fields[i].field_id);
    }
  }
  Select(kind, all);
  const Selection& selection = state.selections[kind];
  return {kind, 0, static_cast<uint32_t>(selection.record.record_bytes), selection.fields.data(),
          static_cast<uint32_t>(selection.fields.size())};
}

void Complete(const Buffer& buffer) {
  if (state.complete) {
    return state.complete(nullptr, 0, buffer.data, buffer.size_bytes, buffer.valid_bytes);
  }
  const ActivityRecordLayout* layouts[activity_kind::kCount] = {};
  for (const auto& [kind, selection] : state.selections) layouts[kind] = &selection.record;
  const BufferCallbackCompleteInfo info{sizeof info, 0, layouts, std::size(layouts)};
  state.complete_v2(buffer.data, buffer.size_bytes, buffer.valid_bytes, &info);
}

void Store(uint8_t* record, const FieldLayout& layout, const fake::Field& field) {
  uint8_t* at = record + layout.offset_bytes;
  if (layout.type == FieldType::kString) {
    const char* text = state.strings.insert(field.bytes).first->c_str();
    memcpy(at, &text, sizeof text);
  } else if (layout.type == FieldType::kBytes) {
    field.bytes.copy(reinterpret_cast<char*>(at), layout.size_bytes);
  } else {
    uint64_t unit = 0;
    if (layout.bit_width) memcpy(&unit, at, layout.size_bytes);
    unit |= field.number << layout.bit_shift;
    memcpy(at, &unit, layout.size_bytes);
  }
}

// With a real CUPTI's bytes, whose pointers mean nothing here.
void Overwrite(uint8_t* record, const RecordLayout& layout, const std::string& bytes) {
  if (bytes.size() != layout.size_bytes) abort();
  bytes.copy(reinterpret_cast<char*>(record), bytes.size());
  for (const FieldLayout* at = layout.fields; at < layout.fields + layout.field_count; ++at) {
    if (at->type == FieldType::kString) memset(record + at->offset_bytes, 0, at->size_bytes);
  }
}

// The caller holds the lock.
void Deliver(bool forced) {
  const uint64_t now_ns = fake::NowNs();
  state.buffers.remove_if([&](const Buffer& buffer) {
    for (const Unfinished& work : buffer.unfinished) {
      if (work.end_ns <= now_ns && work.is_spoiled) memcpy(work.end, &now_ns, sizeof now_ns);
      if (work.end_ns <= now_ns) continue;
      if (!forced) return false;
      memset(work.start, 0, sizeof(uint64_t));
      memset(work.end, 0, sizeof(uint64_t));
    }
    Complete(buffer);
    return true;
  });
}

Buffer* BufferWithRoom(size_t size_bytes) {
  if (!state.buffers.empty()) {
    Buffer& last = state.buffers.back();
    if (last.valid_bytes + size_bytes <= last.size_bytes) return &last;
    Deliver(false);
  }
  Buffer buffer;
  size_t max_records = 0;
  if (state.request) state.request(&buffer.data, &buffer.size_bytes, &max_records);
  if (state.request_v2) state.request_v2(&buffer.data, &buffer.size_bytes, &max_records, nullptr);
  if (buffer.data && state.expects_zeroed_buffers) {
    if (buffer.data[0] || buffer.data[buffer.size_bytes - 1]) abort();
  }
  if (buffer.data && !state.expects_zeroed_buffers) memset(buffer.data, 0, buffer.size_bytes);
  return buffer.data ? &state.buffers.emplace_back(buffer) : nullptr;
}

// The caller holds the lock.
void Emit(uint32_t kind, const std::vector<fake::Field>& fields, bool even_if_off) {
  if (!even_if_off && (kind == activity_kind::kDevice || kind == activity_kind::kContext)) {
    state.inventory.emplace_back(kind, fields);
  }
  if ((!state.request && !state.request_v2) || (!even_if_off && !state.enabled.count(kind))) return;
  for (const fake::Field& value : fields) {
    if (value.id == field::api::kCbid && state.muted_calls.count({kind, value.number})) return;
  }
  const RecordLayout layout = LayoutOf(kind);
  Buffer* buffer = BufferWithRoom(layout.size_bytes);
  if (!buffer) {
    ++state.dropped;
    return;
  }
  uint8_t* record = buffer->data + buffer->valid_bytes;
  buffer->valid_bytes += layout.size_bytes;
  memcpy(record, &kind, sizeof kind);
  for (const fake::Field& value : fields) {
    if (value.id == fake::kWholeRecord) Overwrite(record, layout, value.bytes);
    const FieldLayout* at = FieldOf(layout, value.id);
    if (!at) continue;
    Store(record, *at, value);
    if (kind == activity_kind::kConcurrentKernel && value.id == field::kernel::kEnd) {
      buffer->unfinished.push_back({record + FieldOf(layout, field::kernel::kStart)->offset_bytes,
                                    record + at->offset_bytes, value.number});
    }
  }
}

uint32_t EnableCall(uint32_t kind, uint32_t callback_id, bool enable) {
  if (callback_id >= kCallbackIds) abort();
  std::lock_guard lock(state.mutex);
  if (enable) state.muted_calls.erase({kind, callback_id});
  if (!enable) state.muted_calls.insert({kind, callback_id});
  return 0;
}

void EmitMarker(uint32_t flags, uint64_t id, const char* name) {
  using namespace field::marker;
  const std::vector<fake::Field> fields = {
      {kFlags, flags, ""}, {kTimestamp, fake::NowNs(), ""}, {kId, id, ""}, {kName, 0, name}};
  FakeEmit(activity_kind::kMarker, fields, false);
}

uint64_t StartRange(const char* name) {
  static std::atomic<uint64_t> last_id{0};
  const uint64_t id = ++last_id;
  EmitMarker(activity_flag::kMarkerStart, id, name);
  return id;
}

void EndRange(uint64_t id) { EmitMarker(activity_flag::kMarkerEnd, id, ""); }

}  // namespace

extern "C" {

void FakeEmit(uint32_t kind, const std::vector<fake::Field>& fields, bool even_if_off) {
  std::lock_guard lock(state.mutex);
  Emit(kind, fields, even_if_off);
}

bool FakeLaunch(uint32_t kind, const std::vector<fake::Field>& fields, uint64_t start_ns) {
  // Under the lock, so that the kind cannot be turned on or off between the check and the record.
  std::lock_guard lock(state.mutex);
  if (start_ns < fake::NowNs()) return false;
  Emit(kind, fields, false);
  return true;
}

size_t FakeCallCount() { return state.calls; }

size_t FakeStringCount() {
  std::lock_guard lock(state.mutex);
  return state.strings.size();
}

void FakeHangFlush(uint64_t duration_ns) {
  state.hang_ns = duration_ns;
  while (state.hang_ns != 0) usleep(1000);
}

void FakeDropRecords(size_t count) {
  std::lock_guard lock(state.mutex);
  state.dropped += count;
}

uint32_t cuptiGetVersion(uint32_t* version) {
  *version = Version();
  return Enter(__func__);
}

uint32_t cuptiGetResultString(uint32_t, const char** text) {
  *text = "FAKE_ERROR";
  return Enter(__func__);
}

uint32_t cuptiActivityRegisterTimestampCallback(uint64_t (*clock)()) {
  state.clock = clock;
  return Enter(__func__);
}

uint32_t cuptiGetTimestamp(uint64_t* now_ns) {
  const auto clock = state.clock.load();
  *now_ns = clock ? clock() : std::chrono::system_clock::now().time_since_epoch().count();
  return Enter(__func__);
}

uint32_t cuptiSetThreadIdType(uint32_t) { return Enter(__func__); }

uint32_t cuptiActivitySetAttribute(uint32_t attribute, size_t*, uint8_t* value) {
  std::lock_guard lock(state.mutex);
  if (attribute == activity_attribute::kZeroedOutActivityBuffer)
    state.expects_zeroed_buffers = *value;
  return Enter(__func__);
}

// The real one kills the context if a graph is alive.
uint32_t cuptiFinalize() { abort(); }

uint32_t cuptiActivityRegisterCallbacks(decltype(State::request) request,
                                        decltype(State::complete) complete) {
  if (const uint32_t error = Enter(__func__)) return error;
  std::lock_guard lock(state.mutex);
  state.request = request;
  state.complete = complete;
  return 0;
}

uint32_t cuptiActivityEnable(uint32_t kind) {
  if (const uint32_t error = Enter(__func__)) return error;
  std::lock_guard lock(state.mutex);
  // These would harm a real workload.
  if (kind == activity_kind::kGraphTrace || kind == activity_kind::kKernel) abort();
  if (IsTransfer(kind) && !state.enabled.count(activity_kind::kConcurrentKernel)) abort();
  if (kind == activity_kind::kUnifiedMemoryCounter && !state.has_unified_memory_counters) {
    return result::kErrorNotReady;
  }
  state.enabled.insert(kind);
  state.muted_calls.erase(state.muted_calls.lower_bound({kind, 0}),
                          state.muted_calls.lower_bound({kind + 1, 0}));
  return 0;
}

uint32_t cuptiGetCallbackName(uint32_t, uint32_t callback_id, const char** name) {
  *name = "fake";
  return callback_id < kCallbackIds ? Enter(__func__) : result::kErrorInvalidParameter;
}

uint32_t cuptiActivityEnableRuntimeApi(uint32_t callback_id, uint8_t enable) {
  return EnableCall(activity_kind::kRuntime, callback_id, enable);
}

uint32_t cuptiActivityEnableDriverApi(uint32_t callback_id, uint8_t enable) {
  return EnableCall(activity_kind::kDriver, callback_id, enable);
}

int InitializeInjectionNvtx2(warpwatch::nvtx::GetExportTable get_table) {
  using namespace warpwatch::nvtx;
  *SlotOf(get_table, kCore, kRangeStartA) = reinterpret_cast<Function>(StartRange);
  *SlotOf(get_table, kCore, kRangeEnd) = reinterpret_cast<Function>(EndRange);
  return Enter(__func__) == 0;
}

uint32_t cuptiActivityEnableAndDump(uint32_t kind) {
  if (const uint32_t error = cuptiActivityEnable(kind)) return error;
  std::unique_lock lock(state.mutex);
  const auto inventory = state.inventory;
  lock.unlock();
  for (const auto& [own_kind, fields] : inventory) {
    if (own_kind == kind) FakeEmit(kind, fields, true);
  }
  return 0;
}

uint32_t cuptiActivityConfigureUnifiedMemoryCounter(UnifiedMemoryCounterConfig*, uint32_t count) {
  if (const uint32_t error = Enter(__func__)) return error;
  state.has_unified_memory_counters = count > 0;
  return 0;
}

uint32_t cuptiActivityDisable(uint32_t kind) {
  if (const uint32_t error = Enter(__func__)) return error;
  std::lock_guard lock(state.mutex);
  if (IsTransfer(kind)) abort();  // The real one can crash a thread that is launching.
  state.enabled.erase(kind);
  for (Buffer& buffer : state.buffers) {
    for (Unfinished& work : buffer.unfinished) {
      work.is_spoiled |= kind == activity_kind::kConcurrentKernel && work.end_ns > fake::NowNs();
    }
  }
  return 0;
}

uint32_t cuptiActivityFlushAll(uint32_t flags) {
  if (const uint32_t error = Enter(__func__)) return error;
  std::unique_lock lock(state.mutex);
  Deliver(flags & activity_flag::kFlushForced);
  const std::chrono::nanoseconds hang(state.hang_ns.exchange(0));
  lock.unlock();
  std::this_thread::sleep_for(hang);
  return 0;
}

uint32_t cuptiActivityGetNextRecord(uint8_t* buffer, size_t valid_bytes, uint8_t** record) {
  uint8_t* next = buffer;
  if (*record) {
    uint32_t kind;
    memcpy(&kind, *record, sizeof kind);
    next = *record + LayoutOf(kind).size_bytes;
  }
  if (next >= buffer + valid_bytes) return result::kErrorMaxLimitReached;
  *record = next;
  return 0;
}

uint32_t cuptiActivityGetNumDroppedRecords(void*, uint32_t, size_t* count) {
  std::lock_guard lock(state.mutex);
  *count = state.dropped;
  state.dropped = 0;
  return Enter(__func__);
}

uint32_t cuptiSubscribe_v2(void** subscriber, void*, void*, SubscriberParams*) {
  *subscriber = &state;
  return Enter(__func__);
}

uint32_t cuptiActivitySetAttribute_v2(void*, uint32_t, size_t*, void*) { return Enter(__func__); }

uint32_t cuptiActivityRegisterCallbacks_v2(void*, decltype(State::request_v2) request,
                                           decltype(State::complete_v2) complete) {
  std::lock_guard lock(state.mutex);
  state.request_v2 = request;
  state.complete_v2 = complete;
  return Enter(__func__);
}

uint32_t cuptiActivityEnable_v2(void*, uint32_t kind, ActivityConfig* config) {
  const ActivityFieldSelection& selection = config->selection;
  if (selection.field_count == 0 || selection.field_ids[0] != 0)
    return result::kErrorInvalidParameter;
  {
    std::lock_guard lock(state.mutex);
    Select(kind, {selection.field_ids, selection.field_ids + selection.field_count});
  }
  return cuptiActivityEnable(kind);
}

uint32_t cuptiActivityEnableAndDump_v2(void* subscriber, uint32_t kind, ActivityConfig* config) {
  return cuptiActivityEnable_v2(subscriber, kind, config);
}

uint32_t cuptiActivityDisable_v2(void*, uint32_t kind, ActivityConfig*) {
  return cuptiActivityDisable(kind);
}

uint32_t cuptiActivityGetNumDroppedRecords_v2(void*, void* context, uint32_t stream,
                                              size_t* count) {
  return cuptiActivityGetNumDroppedRecords(context, stream, count);
}

}  // extern "C"
