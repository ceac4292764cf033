// What the parts of the fake CUPTI share.
#pragma once

#include <unistd.h>

#include <atomic>
#include <list>
#include <map>
#include <mutex>
#include <set>

#include "../collector/cupti_abi.h"
#include "fake_cupti.h"

namespace fake::cupti {

using namespace warpwatch::cupti;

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

extern State& state;

uint32_t Version();
// Counts a call, and gives its result.
uint32_t Enter(const char* function);

}  // namespace fake::cupti
