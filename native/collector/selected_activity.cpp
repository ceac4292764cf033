#include <algorithm>
#include <vector>

#include "activity.h"
#include "host.h"

namespace warpwatch {
namespace {

using cupti::FieldType;
namespace attribute = cupti::activity_attribute;

constexpr uint32_t kFirstStableVersion = 130300;

std::vector<cupti::SelectableField> FieldsOf(uint32_t kind) {
  for (const cupti::SelectableRecord& record : cupti::kSelectableRecords) {
    if (record.kind == kind) return {record.fields, record.fields + record.field_count};
  }
  return {};
}

// CUPTI says where each field lies, and the catalog what it is.
Layout LayoutFrom(uint32_t kind, const cupti::ActivityRecordLayout& record) {
  std::vector<cupti::FieldLayout> fields;
  const std::vector<cupti::SelectableField> known = FieldsOf(kind);
  const auto* entry_bytes = reinterpret_cast<const uint8_t*>(record.entries);
  for (size_t i = 0; i < record.field_count; ++i) {
    const size_t stride_bytes = std::max(record.entries->struct_size, sizeof *record.entries);
    const auto& entry = *reinterpret_cast<decltype(record.entries)>(entry_bytes + i * stride_bytes);
    const size_t size_bytes = entry.size_bytes;
    if (entry.field_id == kKindFieldId || size_bytes == 0 ||
        entry.offset_bytes + size_bytes > std::min<size_t>(record.record_bytes, UINT16_MAX)) {
      continue;
    }
    const auto field = std::find_if(known.begin(), known.end(), [&](const auto& other) {
      return other.field_id == entry.field_id;
    });
    FieldType type = field == known.end() ? FieldType::kBytes : field->type;
    const bool is_scalar = size_bytes <= sizeof(uint64_t) && (size_bytes & (size_bytes - 1)) == 0;
    if (!is_scalar || (type == FieldType::kString && size_bytes != sizeof(char*))) {
      type = FieldType::kBytes;
    }
    fields.push_back({static_cast<uint16_t>(entry.field_id),
                      static_cast<uint16_t>(entry.offset_bytes), static_cast<uint16_t>(size_bytes),
                      type, 0, 0});
  }
  return {kind, static_cast<uint32_t>(record.record_bytes), std::move(fields)};
}

class Selected : public Activity {
 public:
  Selected(const CuptiApi& cupti, BufferPool& pool) : cupti_(cupti), pool_(pool) { self_ = this; }

  void Attach() override {
    if (subscriber_) return;
    // CUPTI 13.2 accepts these two as attributes, and ignores them.
    if (cupti_.version < kFirstStableVersion) {
      cupti_.ActivityRegisterTimestampCallback(MonotonicNs);
      cupti_.SetThreadIdType(cupti::activity_thread_id_type::kSystem);
    }
    cupti::SubscriberParams params;
    params.subscriber_name = "warpwatch";
    cupti_.Check(
        cupti_.Subscribe_v2(&subscriber_, reinterpret_cast<void*>(OnCallback), nullptr, &params),
        "take us as its subscriber");
    cupti_.Check(Set(attribute::kUserDefinedRecords, uint8_t{1}), "select fields");
    Set(attribute::kZeroedOutActivityBuffer, uint8_t{1});
    Set(attribute::kThreadIdType, cupti::activity_thread_id_type::kSystem);
    cupti_.Check(Set(attribute::kTimestampCallback, &MonotonicNs), "take our clock");
    cupti_.Check(cupti_.ActivityRegisterCallbacks_v2(subscriber_, OnRequested, OnCompleted),
                 "take our buffers");
  }

  Result Enable(uint32_t kind, bool dump) override {
    // In the beta, the first two give no records, and the last has two fields swapped.
    using namespace cupti::activity_kind;
    if (cupti_.version < kFirstStableVersion &&
        (kind == kEnvironment || kind == kPcie || kind == kGreenContext)) {
      return cupti::result::kErrorNotSupported;
    }
    std::vector<int>& ids = selections_[kind];
    if (ids.empty()) {
      for (const cupti::SelectableField& field : FieldsOf(kind)) {
        const bool is_wanted =
            all_fields_ || field.field_id == kKindFieldId || IsEssentialField(kind, field.field_id);
        if (is_wanted && field.min_version <= cupti_.version) ids.push_back(field.field_id);
      }
    }
    if (ids.empty()) return cupti::result::kErrorInvalidKind;
    cupti::ActivityConfig config = ConfigOf(kind);
    return (dump ? cupti_.ActivityEnableAndDump_v2 : cupti_.ActivityEnable_v2)(subscriber_, kind,
                                                                               &config);
  }

  void Disable(uint32_t kind) override {
    cupti::ActivityConfig config = ConfigOf(kind);
    cupti_.ActivityDisable_v2(subscriber_, kind, &config);
  }

  size_t TakeDroppedRecords() override {
    size_t count = 0;
    if (cupti_.ActivityGetNumDroppedRecords_v2) {
      cupti_.ActivityGetNumDroppedRecords_v2(subscriber_, nullptr, 0, &count);
    } else {
      cupti_.ActivityGetNumDroppedRecords(nullptr, 0, &count);
    }
    return count;
  }

  uint8_t* NextRecord(const Buffer& buffer, uint8_t* record) const override {
    if (record) {
      const Layout* layout = LayoutOf(KindOf(record));
      if (!layout) return nullptr;
      record += layout->size_bytes;
    } else {
      record = buffer.data;
    }
    return record + sizeof(uint32_t) <= buffer.data + buffer.valid_bytes ? record : nullptr;
  }

  void WantAllFields(bool all) override { all_fields_ = all; }

 private:
  static void OnCallback(void*, uint32_t, uint32_t, const void*) noexcept {}

  static void OnRequested(uint8_t** data, size_t* size_bytes, size_t* max_records, void*) noexcept {
    self_->pool_.Lend(data, size_bytes);
    *max_records = 0;
  }

  static void OnCompleted(uint8_t* data, size_t, size_t valid_bytes,
                          const cupti::BufferCallbackCompleteInfo* info) noexcept {
    try {
      if (info && info->layouts) self_->LearnLayouts(*info);
    } catch (...) {
      // Records without a layout are counted as lost.
    }
    self_->pool_.Complete(data, valid_bytes);
  }

  void LearnLayouts(const cupti::BufferCallbackCompleteInfo& info) {
    for (uint32_t kind = 0; kind < std::min<size_t>(info.layout_count, kKindLimit); ++kind) {
      const cupti::ActivityRecordLayout* record = info.layouts[kind];
      if (!record || record->record_bytes < sizeof kind || LayoutOf(kind)) continue;
      auto layout = std::make_unique<Layout>(LayoutFrom(kind, *record));
      const Layout* none = nullptr;
      if (layouts_[kind].compare_exchange_strong(none, layout.get())) layout.release();
    }
  }

  template <typename Value>
  Result Set(uint32_t attribute, Value value) {
    size_t size_bytes = sizeof value;
    return cupti_.ActivitySetAttribute_v2(subscriber_, attribute, &size_bytes, &value);
  }

  cupti::ActivityConfig ConfigOf(uint32_t kind) const {
    cupti::ActivityConfig config;
    config.selection.field_count = selections_[kind].size();
    config.selection.field_ids = selections_[kind].data();
    return config;
  }

  static inline Selected* self_ = nullptr;
  const CuptiApi& cupti_;
  BufferPool& pool_;
  CuptiApi::Subscriber subscriber_ = nullptr;
  std::array<std::vector<int>, kKindLimit> selections_;
  bool all_fields_ = false;
};

}  // namespace

std::unique_ptr<Activity> SelectedActivity(const CuptiApi& cupti, BufferPool& pool) {
  return std::make_unique<Selected>(cupti, pool);
}

}  // namespace warpwatch
