#include "buffer_reader.h"

namespace warpwatch {

void BufferReader::Publish(const Buffer& buffer, const Activity& activity, Publisher& publisher,
                           const std::function<bool(const Timing&)>& admit) {
  if (buffer.valid_bytes == 0) return;
  const uint8_t* end = buffer.data + buffer.valid_bytes;
  for (uint8_t* record = nullptr; (record = activity.NextRecord(buffer, record));) {
    const Layout* layout = activity.LayoutOf(KindOf(record));
    if (layout && record + layout->size_bytes <= end) {
      if (layout->kind == cupti::activity_kind::kMarker) RestoreName(*layout, record);
      const std::optional<Timing> timing = layout->TimingOf(record);
      if (!timing || admit(*timing)) records_by_kind_[layout->kind].push_back(record);
    } else {
      publisher.channel().ReportLoss(ring::GapReason::kUnknownKind, 1);
    }
  }
  // Inventory goes first, as the other records refer to it.
  for (const bool inventory : {true, false}) {
    for (uint32_t kind = 0; kind < kKindLimit; ++kind) {
      std::vector<const uint8_t*>& records = records_by_kind_[kind];
      if (records.empty() || activity.LayoutOf(kind)->is_inventory != inventory) continue;
      publisher.Send(*activity.LayoutOf(kind), records);
      records.clear();
    }
  }
  restored_names_.clear();
}

void BufferReader::RestoreName(const Layout& layout, uint8_t* marker) {
  const cupti::FieldLayout* field = layout.Find(cupti::field::marker::kName);
  if (!field || field->type != cupti::FieldType::kString) return;
  const char* text;
  memcpy(&text, marker + field->offset_bytes, sizeof text);
  if (const auto name = request_names::Redeem(text)) {
    text = restored_names_.emplace_back(*name).data();
    memcpy(marker + field->offset_bytes, &text, sizeof text);
  }
}

}  // namespace warpwatch
