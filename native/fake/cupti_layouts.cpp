#include "cupti_layouts.h"

#include <algorithm>
#include <cstring>

namespace fake::cupti {
namespace {

constexpr uint32_t kUnknownRecordBytes = 64;

RecordLayout ClassicLayoutOf(uint32_t kind) {
  RecordLayout found{kind, 0, kUnknownRecordBytes, nullptr, 0};
  for (const RecordLayout& layout : kRecordLayouts) {
    if (layout.kind == kind && layout.min_version <= Version()) found = layout;
  }
  return found;
}

}  // namespace

const FieldLayout* FieldOf(const RecordLayout& layout, uint16_t id) {
  const FieldLayout* end = layout.fields + layout.field_count;
  const FieldLayout* found = std::find_if(
      layout.fields, end, [&](const FieldLayout& field) { return field.field_id == id; });
  return found == end ? nullptr : found;
}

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

void Overwrite(uint8_t* record, const RecordLayout& layout, const std::string& bytes) {
  if (bytes.size() != layout.size_bytes) abort();
  bytes.copy(reinterpret_cast<char*>(record), bytes.size());
  for (const FieldLayout* at = layout.fields; at < layout.fields + layout.field_count; ++at) {
    if (at->type == FieldType::kString) memset(record + at->offset_bytes, 0, at->size_bytes);
  }
}

}  // namespace fake::cupti
