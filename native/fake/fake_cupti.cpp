// A stand-in for libcupti that keeps the behaviour the collector depends on: a normal flush
// withholds a buffer with unfinished work, and a forced one returns that work with zero times.
// A kernel that runs while kernels are turned off gets the time of the flush as its end.
// FAKE_CUPTI_VERSION sets its API version, and FAKE_CUPTI_FAIL names a function that fails.
#include "fake_cupti.h"

#include <unistd.h>

#include <cstring>
#include <thread>

#include "cupti_buffers.h"
#include "cupti_layouts.h"
#include "cupti_state.h"

namespace {

using namespace fake::cupti;

constexpr uint32_t kCallbackIds = 900;

bool IsTransfer(uint32_t kind) {
  return kind == activity_kind::kMemcpy || kind == activity_kind::kMemcpy2 ||
         kind == activity_kind::kMemset;
}

uint32_t EnableCall(uint32_t kind, uint32_t callback_id, bool enable) {
  if (callback_id >= kCallbackIds) abort();
  std::lock_guard lock(state.mutex);
  if (enable) state.muted_calls.erase({kind, callback_id});
  if (!enable) state.muted_calls.insert({kind, callback_id});
  return 0;
}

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
