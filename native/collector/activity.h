// CUPTI's activity API, in either of its forms: classic structs, or field-selected records.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>

#include "buffer_pool.h"
#include "cupti_api.h"
#include "kinds.h"
#include "layout.h"

namespace warpwatch {

// Never destroyed once attached: CUPTI can call back until the very end of the process.
class Activity {
 public:
  using Result = CuptiApi::Result;

  virtual ~Activity() = default;

  // Registers our clock and buffers. Throws if CUPTI refuses.
  virtual void Attach() = 0;
  // With `dump`, CUPTI also reports the devices, contexts and links that exist already.
  virtual Result Enable(uint32_t kind, bool dump) = 0;
  virtual void Disable(uint32_t kind) = 0;
  virtual size_t TakeDroppedRecords() = 0;
  // The record after `previous`, or the first for null. Null at the end.
  virtual uint8_t* NextRecord(const Buffer& buffer, uint8_t* previous) const = 0;

  // Null for a kind that we cannot read. A layout lasts for good.
  const Layout* LayoutOf(uint32_t kind) const {
    return kind < kKindLimit ? layouts_[kind].load(std::memory_order_acquire) : nullptr;
  }
  // Whether operations come with all their fields. Selected records keep their first answer.
  virtual void WantAllFields(bool all) = 0;

 protected:
  std::array<std::atomic<const Layout*>, kKindLimit> layouts_{};
};

inline uint32_t KindOf(const uint8_t* record) { return *reinterpret_cast<const uint32_t*>(record); }

// A process has one of these. Both keep references to their arguments.
std::unique_ptr<Activity> ClassicActivity(const CuptiApi& cupti, BufferPool& pool);
std::unique_ptr<Activity> SelectedActivity(const CuptiApi& cupti, BufferPool& pool);

}  // namespace warpwatch
