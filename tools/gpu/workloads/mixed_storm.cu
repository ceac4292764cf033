// mixed_storm SECONDS [ranges]: launches kernels, copies and memsets without a break, so that
// tracing is turned on and off in the middle of a launch.
#include <nvtx3/nvToolsExt.h>

#include "common.h"

extern "C" __global__ void empty() {}

int main(int argc, char** argv) {
  const bool has_ranges = argc > 2;
  char* bytes;
  CHECK(cudaMalloc(&bytes, 64));
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(atoi(argv[1]));
  while (std::chrono::steady_clock::now() < end) {
    if (has_ranges) nvtxRangePushA("step");
    for (int i = 0; i < 8; i++) empty<<<1, 1>>>();
    CHECK(cudaGetLastError());
    if (has_ranges) nvtxRangePop();
    CHECK(cudaMemsetAsync(bytes, 0, 8));
    CHECK(cudaMemcpyAsync(bytes, bytes + 32, 8, cudaMemcpyDeviceToDevice));
  }
  CHECK(cudaDeviceSynchronize());
}
