// Surveys all the node's GPUs, on a thread that nobody waits for. No call blocks.
#pragma once

#include <napi.h>

namespace warpwatch {

void ExportSurveyor(Napi::Env env, Napi::Object exports);

}  // namespace warpwatch
