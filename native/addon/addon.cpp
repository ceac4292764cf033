// What Node cannot do itself. packages/collector/src/addon.ts describes each export.
#include <malloc.h>
#include <napi.h>

#include "doorbell.h"
#include "nvml_reader.h"
#include "ring_reader.h"
#include "socket.h"
#include "surveyor.h"

namespace {

Napi::Object Init(Napi::Env env, Napi::Object exports) {
#ifdef M_MMAP_THRESHOLD
  // Otherwise glibc raises this as large buffers are freed, and their holes swell a busy agent.
  mallopt(M_MMAP_THRESHOLD, 64 << 10);
#endif
  warpwatch::ExportSocket(env, exports);
  warpwatch::ExportRingReader(env, exports);
  warpwatch::ExportNvmlReader(env, exports);
  warpwatch::ExportSurveyor(env, exports);
  warpwatch::ExportDoorbell(env, exports);
  return exports;
}

}  // namespace

NODE_API_MODULE(warpwatch, Init)
