#include "buffer_pool.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <ctime>

#include "host.h"

namespace warpwatch {
namespace {

// CUPTI keeps a buffer until all its kernels have ended. While a job has work queued, that is only
// once the buffer is full. So the size offered follows the launch rate: a slow job gets small
// buffers that return in time, and a fast one is seldom interrupted.
constexpr size_t kMinOfferBytes = 8 << 10;
constexpr size_t kMaxOfferBytes = 1 << 20;
constexpr uint64_t kGrowBelowNs = 20 * kMillisecondNs;
constexpr uint64_t kShrinkAboveNs = 400 * kMillisecondNs;

// As much again can be on its way to the ring.
constexpr size_t kMaxQueuedBytes = 16 << 20;

// Enough for a million records a second until our thread's next tick.
constexpr size_t kSpares = 32;
constexpr size_t kSparesIfScarce = 2;
// Warm spares are resident. All but a few go back to the system soon after a burst.
constexpr size_t kMaxWarm = 8;
constexpr size_t kMaxIdleWarm = 2;
constexpr uint64_t kIdleNs = 150 * kMillisecondNs;

constexpr uint64_t kTickNs = 128;

// Whether even untouched memory is taken from what the workload may have.
bool IsAddressSpaceScarce() {
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY) return true;
  }
  const int fd = open("/proc/sys/vm/overcommit_memory", O_RDONLY | O_CLOEXEC);
  if (fd < 0) return false;
  char mode = 0;
  const bool is_strict = read(fd, &mode, 1) == 1 && mode == '2';
  close(fd);
  return is_strict;
}

// Empty buffers count too, or they could take every slot.
size_t QueueCostBytes(size_t valid_bytes) { return std::max(valid_bytes, kMinOfferBytes); }

}  // namespace

bool BufferPool::Slot::Change(State from, Status to) {
  static_assert(decltype(status)::is_always_lock_free);
  Status seen = status;
  return seen.state == from && status.compare_exchange_strong(seen, to);
}

BufferPool::BufferPool()
    : spare_goal_(IsAddressSpaceScarce() ? kSparesIfScarce : kSpares),
      offer_bytes_(kMinOfferBytes) {
  Restock();
}

void BufferPool::Lend(uint8_t** data, size_t* size_bytes) noexcept {
  const uint64_t now_ns = MonotonicNs();
  const Status lent{kLent, now_ns / kTickNs};
  Slot* slot = Claim(kWarm, lent);
  if (!slot) slot = Claim(kFresh, lent);
  // A system call is better than a null buffer, which crashes CUPTI before 12.9.
  if (!slot) slot = Map(lent);
  if (slot) slot->size_bytes = NextOfferBytes(now_ns);
  *data = slot ? slot->data.load() : nullptr;
  *size_bytes = slot ? slot->size_bytes : 0;
}

bool BufferPool::Complete(const uint8_t* data, size_t valid_bytes) noexcept {
  Slot* slot = Find(data);
  if (!slot || !slot->Change(kLent, {kQueued, slot->status.load().since_ticks})) return false;
  slot->valid_bytes = std::min(valid_bytes, slot->size_bytes);
  if (const size_t offer_bytes = offer_bytes_; slot->valid_bytes < offer_bytes / 8) {
    offer_bytes_ = std::max(offer_bytes / 2, kMinOfferBytes);
  }
  if (is_abandoned_ || queued_bytes_ > kMaxQueuedBytes) {
    // First, so that the buffer is always either unread or known to be lost.
    has_lost_ = true;
    Recycle({slot->data, slot->size_bytes});
    return true;
  }
  queued_bytes_ += QueueCostBytes(slot->valid_bytes);
  slot->queued_before = last_queued_;
  while (!last_queued_.compare_exchange_weak(slot->queued_before, slot)) {
  }
  Wake();
  return true;
}

void BufferPool::TakeCompleted(std::vector<Buffer>& completed) {
  for (Slot* slot = last_queued_.exchange(nullptr); slot; slot = slot->queued_before) {
    const uint64_t lent_ns = slot->status.load().since_ticks * kTickNs;
    completed.push_back({slot->data, slot->size_bytes, slot->valid_bytes, lent_ns});
    slot->status = {kOwned, 0};
    queued_bytes_ -= QueueCostBytes(slot->valid_bytes);
  }
  std::reverse(completed.begin(), completed.end());
}

void BufferPool::Recycle(const Buffer& buffer) {
  memset(buffer.data, 0, buffer.size_bytes);
  Find(buffer.data)->status = {kWarm, MonotonicNs() / kTickNs};
}

uint64_t BufferPool::OldestUnreadNs() {
  uint64_t oldest_ns = UINT64_MAX;
  for (size_t i = 0; i < slot_count_; ++i) {
    const Status status = slots_[i].status;
    if (status.state != kLent && status.state != kQueued) continue;
    oldest_ns = std::min<uint64_t>(oldest_ns, status.since_ticks * kTickNs);
  }
  return oldest_ns;
}

void BufferPool::Wait(uint64_t timeout_ns) {
  Restock();
  const uint32_t seen_count = wake_count_;
  if (is_interrupted_.exchange(false) || last_queued_) return;
  const timespec timeout{static_cast<time_t>(timeout_ns / kSecondNs),
                         static_cast<long>(timeout_ns % kSecondNs)};
  syscall(SYS_futex, &wake_count_, FUTEX_WAIT_PRIVATE, seen_count, &timeout);
}

void BufferPool::Interrupt() {
  is_interrupted_ = true;
  Wake();
}

void BufferPool::Wake() {
  ++wake_count_;
  syscall(SYS_futex, &wake_count_, FUTEX_WAKE_PRIVATE, 1);
}

BufferPool::Slot* BufferPool::Claim(State from, Status to) {
  for (size_t i = 0; i < slot_count_; ++i) {
    if (slots_[i].Change(from, to)) return &slots_[i];
  }
  return nullptr;
}

BufferPool::Slot* BufferPool::Map(Status to) {
  size_t index = 0;
  while (index < kMaxSlots && !slots_[index].Change(kVacant, {kOwned, 0})) ++index;
  if (index == kMaxSlots) return nullptr;
  for (size_t count = slot_count_; count <= index;) {
    if (slot_count_.compare_exchange_weak(count, index + 1)) break;
  }
  Slot& slot = slots_[index];
  void* memory =
      mmap(nullptr, kMaxOfferBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) {
    slot.status = {kVacant, 0};
    return nullptr;
  }
  // Neighbouring buffers merge into one mapping, where a small write would bring in a huge page.
  madvise(memory, kMaxOfferBytes, MADV_NOHUGEPAGE);
  slot.data = static_cast<uint8_t*>(memory);
  slot.status = to;
  return &slot;
}

BufferPool::Slot* BufferPool::Find(const uint8_t* data) {
  for (size_t i = 0; data && i < slot_count_; ++i) {
    if (slots_[i].data == data) return &slots_[i];
  }
  return nullptr;
}

// Threads that race here can lose a step, which does no harm.
size_t BufferPool::NextOfferBytes(uint64_t now_ns) {
  const uint64_t last_ns = last_lent_ns_.exchange(now_ns);
  size_t offer_bytes = offer_bytes_;
  if (now_ns < last_ns + kGrowBelowNs) offer_bytes *= 2;
  if (now_ns > last_ns + kShrinkAboveNs) offer_bytes /= 4;
  return offer_bytes_ = std::clamp(offer_bytes, kMinOfferBytes, kMaxOfferBytes);
}

void BufferPool::Restock() {
  const uint64_t now_ns = MonotonicNs();
  size_t fresh_count = 0, warm_count = 0;
  for (size_t i = 0; i < slot_count_; ++i) {
    Slot& slot = slots_[i];
    const Status status = slot.status;
    if (status.state == kFresh) ++fresh_count;
    if (status.state != kWarm) continue;
    const bool is_idle = status.since_ticks * kTickNs + kIdleNs < now_ns;
    if (warm_count < (is_idle ? kMaxIdleWarm : kMaxWarm)) {
      ++warm_count;
    } else if (slot.Change(kWarm, {kOwned, 0})) {
      munmap(slot.data.exchange(nullptr), kMaxOfferBytes);
      slot.status = {kVacant, 0};
    }
  }
  while (fresh_count + warm_count < spare_goal_ && Map({kFresh, 0})) ++fresh_count;
}

}  // namespace warpwatch
