// on_cue KERNELS: launches one kernel, and rests until its input closes. Then launches the others,
// prints how many ran, and exits with 7. It makes no copy or memset.
#include "common.h"

extern "C" __global__ void add_one(unsigned* total) { *total += 1; }

int main(int, char** argv) {
  const int kernels = atoi(argv[1]);
  unsigned* total;
  CHECK(cudaMallocHost(&total, sizeof *total));
  *total = 0;
  add_one<<<1, 1>>>(total);
  CHECK(cudaDeviceSynchronize());
  AwaitCue("ready");

  for (int i = 1; i < kernels; i++) add_one<<<1, 1>>>(total);
  CHECK(cudaDeviceSynchronize());
  printf("%u\n", *total);
  return 7;
}
