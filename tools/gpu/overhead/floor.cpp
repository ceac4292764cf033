// The least that a CUPTI tracer can cost: an injection library that discards its records unread.
// With FLOOR_ATTACH_ONLY set, it registers its callbacks and enables nothing. With
// FLOOR_SWITCH_OFF, it records kernels alone, and only until the first has come: the least that
// sampling can cost.
#include <cupti.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <thread>
#include <vector>

namespace {

constexpr size_t kBufferBytes = 4 << 20;

struct Pool {
  std::mutex mutex;
  std::vector<uint8_t*> buffers;
};
// Never destroyed: CUPTI can call back until the very end of the process.
Pool& pool = *new Pool;
std::atomic<bool> has_recorded{false};

// A floor that traced nothing would be a wrong number.
void Check(CUptiResult result) {
  if (result == CUPTI_SUCCESS) return;
  fprintf(stderr, "floor: CUPTI error %d\n", result);
  _Exit(1);
}

void OnRequested(uint8_t** buffer, size_t* size_bytes, size_t* max_records) {
  has_recorded = true;
  *size_bytes = kBufferBytes;
  *max_records = 0;
  const std::lock_guard<std::mutex> lock(pool.mutex);
  if (pool.buffers.empty()) {
    *buffer = static_cast<uint8_t*>(calloc(kBufferBytes, 1));
  } else {
    *buffer = pool.buffers.back();
    pool.buffers.pop_back();
  }
}

void OnCompleted(CUcontext, uint32_t, uint8_t* buffer, size_t, size_t valid_bytes) {
  memset(buffer, 0, valid_bytes);
  const std::lock_guard<std::mutex> lock(pool.mutex);
  pool.buffers.push_back(buffer);
}

void FlushForever() {
  for (;;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    cuptiActivityFlushAll(0);
  }
}

void SwitchOff() {
  while (!has_recorded) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  // For a kind enabled before its context existed, the first disable succeeds and does nothing.
  Check(cuptiActivityDisable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
  Check(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
  Check(cuptiActivityDisable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
}

}  // namespace

extern "C" int InitializeInjection() {
  Check(cuptiActivityRegisterCallbacks(OnRequested, OnCompleted));
  if (getenv("FLOOR_ATTACH_ONLY")) return 1;
  uint8_t is_zeroed = 1;
  size_t size_bytes = sizeof is_zeroed;
  Check(cuptiActivitySetAttribute(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, &size_bytes,
                                  &is_zeroed));
  Check(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
  if (getenv("FLOOR_SWITCH_OFF")) {
    std::thread(SwitchOff).detach();
    return 1;
  }
  Check(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMCPY));
  Check(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMSET));
  std::thread(FlushForever).detach();
  return 1;
}
