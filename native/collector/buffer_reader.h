// Sorts the records of a CUPTI buffer by kind, and publishes them.
#pragma once

#include <array>
#include <deque>
#include <functional>
#include <vector>

#include "activity.h"
#include "publisher.h"
#include "request_names.h"

namespace warpwatch {

class BufferReader {
 public:
  // `admit` sees each operation, in the buffer's order, and says whether to keep it.
  void Publish(const Buffer& buffer, const Activity& activity, Publisher& publisher,
               const std::function<bool(const Timing&)>& admit);

 private:
  void RestoreName(const Layout& layout, uint8_t* marker);

  std::deque<request_names::Name> restored_names_;
  std::array<std::vector<const uint8_t*>, kKindLimit> records_by_kind_;
};

}  // namespace warpwatch
