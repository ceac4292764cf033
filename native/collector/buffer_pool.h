// The buffers that CUPTI fills: lent on the launch path, returned on CUPTI's thread, read on ours.
// There is no lock. Each buffer has a slot, and whoever changes the slot's state owns it.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace warpwatch {

struct Buffer {
  uint8_t* data = nullptr;
  size_t size_bytes = 0;
  size_t valid_bytes = 0;
  uint64_t lent_ns = 0;
};

class BufferPool {
 public:
  BufferPool();

  // CUPTI's callback for a zeroed buffer. It waits for no thread, and makes no system call unless
  // the spares have run out. The buffer is null only if memory or the slots ran out too, and CUPTI
  // then counts what it drops.
  void Lend(uint8_t** data, size_t* size_bytes) noexcept;
  // CUPTI's other callback. False for a buffer that is not ours. If too much is queued for reading,
  // the buffer's records are lost.
  bool Complete(const uint8_t* data, size_t valid_bytes) noexcept;
  bool TakeLoss() { return has_lost_.exchange(false); }

  // Moves the queued buffers into `completed`, which must be empty.
  void TakeCompleted(std::vector<Buffer>& completed);
  void Recycle(const Buffer& buffer);
  // When the oldest buffer that CUPTI or the queue still has was lent; UINT64_MAX if none.
  uint64_t OldestUnreadNs();

  // Restocks the spares. Then sleeps until a buffer is queued, Interrupt was called, or the time
  // has passed.
  void Wait(uint64_t timeout_ns);
  void Interrupt();
  // In a forked child, where nothing will read the buffers. Async-signal-safe.
  void Abandon() { is_abandoned_ = true; }

 private:
  enum State : uint8_t {
    kVacant,  // It has no memory.
    kFresh,   // A spare that was never touched, so it takes only address space.
    kWarm,    // A spare that was zeroed after use, so writing to it causes no page fault.
    kLent,
    kQueued,
    kOwned,  // One thread is mapping, reading, zeroing or unmapping it.
  };

  // A state and its time change together, so a lent buffer is never seen without its time.
  struct Status {
    State state : 8;
    // When it was lent, or became warm. Enough for two centuries, at 128 ns.
    uint64_t since_ticks : 56;
  };

  struct Slot {
    // Fails if the slot is not in `from`, or another thread got there first.
    bool Change(State from, Status to);

    std::atomic<Status> status{Status{kVacant, 0}};
    std::atomic<uint8_t*> data{nullptr};
    size_t size_bytes = 0;
    size_t valid_bytes = 0;
    Slot* queued_before = nullptr;
  };

  static constexpr size_t kMaxSlots = 4096;

  Slot* Claim(State from, Status to);
  Slot* Map(Status to);
  Slot* Find(const uint8_t* data);
  size_t NextOfferBytes(uint64_t now_ns);
  void Restock();
  void Wake();

  const size_t spare_goal_;
  std::atomic<bool> has_lost_{false};
  std::atomic<bool> is_abandoned_{false};
  std::atomic<bool> is_interrupted_{false};
  // The futex that `Wait` sleeps on.
  std::atomic<uint32_t> wake_count_{0};
  std::atomic<size_t> offer_bytes_;
  std::atomic<uint64_t> last_lent_ns_{0};
  std::atomic<Slot*> last_queued_{nullptr};
  std::atomic<size_t> queued_bytes_{0};
  // Those past this count have always been vacant.
  std::atomic<size_t> slot_count_{0};
  std::array<Slot, kMaxSlots> slots_;
};

}  // namespace warpwatch
