// How the fake CUPTI fills its client's buffers and hands them back. Callers hold the lock.
#pragma once

#include "cupti_state.h"

namespace fake::cupti {

void Emit(uint32_t kind, const std::vector<fake::Field>& fields, bool even_if_off);
void Deliver(bool forced);

}  // namespace fake::cupti
