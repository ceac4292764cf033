#include "cupti_buffers.h"

#include <cstring>

#include "cupti_layouts.h"

namespace fake::cupti {
namespace {

void Complete(const Buffer& buffer) {
  if (state.complete) {
    return state.complete(nullptr, 0, buffer.data, buffer.size_bytes, buffer.valid_bytes);
  }
  const ActivityRecordLayout* layouts[activity_kind::kCount] = {};
  for (const auto& [kind, selection] : state.selections) layouts[kind] = &selection.record;
  const BufferCallbackCompleteInfo info{sizeof info, 0, layouts, std::size(layouts)};
  state.complete_v2(buffer.data, buffer.size_bytes, buffer.valid_bytes, &info);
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

}  // namespace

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

}  // namespace fake::cupti
