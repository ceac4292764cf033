// NVTX ranges. CUPTI records them; we notice the first, since launch calls matter from then on.
#pragma once

#include "nvtx_abi.h"

namespace warpwatch::ranges {

// Connects a copy of NVTX to CUPTI. `on_first` runs once in the process, on the thread that opens
// its first range, before that range starts. Throws if there is no CUPTI.
int Connect(nvtx::GetExportTable get_table, void (*on_first)());
bool WereOpened();

}  // namespace warpwatch::ranges
