#pragma once

#include <napi.h>

namespace warpwatch {

// Exports `waitForWork`, which spares an idle agent from waking JavaScript to find nothing.
void ExportDoorbell(Napi::Env env, Napi::Object exports);

}  // namespace warpwatch
