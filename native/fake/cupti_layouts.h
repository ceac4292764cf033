// Where the fake CUPTI puts each field of a record.
#pragma once

#include "cupti_state.h"

namespace fake::cupti {

RecordLayout LayoutOf(uint32_t kind);
// Null if the layout lacks it.
const FieldLayout* FieldOf(const RecordLayout& layout, uint16_t id);
// Fields lie in the order asked for, each aligned to its size.
void Select(uint32_t kind, const std::vector<int>& ids);
void Store(uint8_t* record, const FieldLayout& layout, const fake::Field& field);
// With a real CUPTI's bytes, whose pointers mean nothing here.
void Overwrite(uint8_t* record, const RecordLayout& layout, const std::string& bytes);

}  // namespace fake::cupti
