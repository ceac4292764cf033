// Names 160,000 requests, in both of NVTX's ways, and prints how many KiB the last 100,000 added.
#include <nvtx3/nvToolsExt.h>
#include <unistd.h>

#include <fstream>
#include <string>

#include "common.h"

static long AnonymousKib() {
  std::ifstream status("/proc/self/status");
  long kib = 0;
  for (std::string word; status >> word;) {
    if (word == "RssAnon:") status >> kib;
  }
  return kib;
}

static void Serve(int first, int last) {
  for (int number = first; number <= last; number++) {
    char name[80];
    snprintf(name, sizeof name, "traceparent=00-%032x-%016x-01", number, number);
    nvtxEventAttributes_t attributes{NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE};
    attributes.messageType = NVTX_MESSAGE_TYPE_ASCII;
    attributes.message.ascii = name;
    number % 2 ? nvtxRangePushA(name) : nvtxRangePushEx(&attributes);
    nvtxRangePop();
    if (number % 40 == 0) usleep(1000);
  }
}

int main() {
  void* bytes;
  CHECK(cudaMalloc(&bytes, 8));
  CHECK(cudaMemset(bytes, 0, 8));
  Serve(1, 60'000);
  const long before_kib = AnonymousKib();
  Serve(60'001, 160'000);
  printf("%ld\n", AnonymousKib() - before_kib);
}
