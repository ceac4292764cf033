#include <deque>

#include "activity.h"
#include "guests.h"
#include "host.h"

namespace warpwatch {
namespace {

BufferPool* the_pool = nullptr;

void OnRequested(uint8_t** data, size_t* size_bytes, size_t* max_records) noexcept {
  the_pool->Lend(data, size_bytes);
  *max_records = 0;
}

void OnCompleted(void* context, uint32_t stream_id, uint8_t* data, size_t size_bytes,
                 size_t valid_bytes) noexcept {
  if (!the_pool->Complete(data, valid_bytes)) {
    guests::ReturnBuffer(context, stream_id, data, size_bytes, valid_bytes);
  }
}

class Classic : public Activity {
 public:
  explicit Classic(const CuptiApi& cupti) : cupti_(cupti) {
    // Sorted by version, so a CUPTI newer than the catalog gets the newest layouts. NVIDIA extends
    // its records at the end.
    std::array<const cupti::RecordLayout*, kKindLimit> records{};
    for (const cupti::RecordLayout& record : cupti::kRecordLayouts) {
      if (record.min_version <= cupti.version) records.at(record.kind) = &record;
    }
    for (const cupti::RecordLayout* record : records) {
      if (record) layouts_[record->kind] = &owned_.emplace_back(LayoutFrom(*record, true));
    }
    const uint32_t kernel = cupti::activity_kind::kConcurrentKernel;
    whole_kernel_ = LayoutOf(kernel);
    essential_kernel_ = &owned_.emplace_back(LayoutFrom(*records[kernel], false));
  }

  void Attach() override {
    // Spares CUPTI from clearing each buffer on the launch path.
    uint8_t are_zeroed = 1;
    size_t size_bytes = sizeof are_zeroed;
    cupti_.ActivitySetAttribute(cupti::activity_attribute::kZeroedOutActivityBuffer, &size_bytes,
                                &are_zeroed);
    cupti_.SetThreadIdType(cupti::activity_thread_id_type::kSystem);
    cupti_.Check(cupti_.ActivityRegisterTimestampCallback(MonotonicNs), "take our clock");
    cupti_.Check(cupti_.ActivityRegisterCallbacks(OnRequested, OnCompleted), "take our buffers");
  }

  Result Enable(uint32_t kind, bool dump) override {
    if (!LayoutOf(kind)) return cupti::result::kErrorInvalidKind;
    return dump ? cupti_.ActivityEnableAndDump(kind) : cupti_.ActivityEnable(kind);
  }

  void Disable(uint32_t kind) override { cupti_.ActivityDisable(kind); }

  size_t TakeDroppedRecords() override {
    size_t count = 0;
    cupti_.ActivityGetNumDroppedRecords(nullptr, 0, &count);
    return count;
  }

  uint8_t* NextRecord(const Buffer& buffer, uint8_t* record) const override {
    const Result result = cupti_.ActivityGetNextRecord(buffer.data, buffer.valid_bytes, &record);
    return result == cupti::result::kSuccess ? record : nullptr;
  }

  void WantAllFields(bool all) override {
    layouts_[whole_kernel_->kind] = all ? whole_kernel_ : essential_kernel_;
  }

 private:
  static Layout LayoutFrom(const cupti::RecordLayout& record, bool all_fields) {
    std::vector<cupti::FieldLayout> fields;
    for (uint32_t i = 0; i < record.field_count; ++i) {
      const cupti::FieldLayout& field = record.fields[i];
      if (field.field_id == kKindFieldId) continue;
      if (all_fields || IsEssentialField(record.kind, field.field_id)) fields.push_back(field);
    }
    return {record.kind, record.size_bytes, std::move(fields)};
  }

  const CuptiApi& cupti_;
  std::deque<Layout> owned_;
  const Layout* whole_kernel_;
  const Layout* essential_kernel_;
};

}  // namespace

std::unique_ptr<Activity> ClassicActivity(const CuptiApi& cupti, BufferPool& pool) {
  the_pool = &pool;
  return std::make_unique<Classic>(cupti);
}

}  // namespace warpwatch
