// A GPU-bound job that runs for 4 s, hangs in a kernel until its input closes, and then goes on.
// Prints a line of JSON with the hang's times.
#include <thread>

#include "common.h"

// If nothing releases it, the GPU is still given back.
constexpr uint64_t kLongestHangNs = 30'000'000'000;

extern "C" __global__ void layer() { Spin(1'000'000); }

extern "C" __global__ void deadlocked(const volatile int* is_released) {
  const uint64_t end_ns = GpuNs() + kLongestHangNs;
  while (!*is_released && GpuNs() < end_ns) Spin(100'000);
}

static void Step(cudaStream_t stream) {
  for (int i = 0; i < 100; i++) layer<<<1, 1, 0, stream>>>();
  CHECK(cudaStreamSynchronize(stream));
}

int main() {
  Load(layer, deadlocked);
  cudaStream_t stream = NewStream();
  int* flag;
  CHECK(cudaMallocHost(&flag, sizeof *flag));
  volatile int* is_released = flag;
  *is_released = 0;
  for (int i = 0; i < 40; i++) Step(stream);

  const double start_ms = EpochMs();
  deadlocked<<<1, 1, 0, stream>>>(is_released);
  std::thread releaser([&] {
    AwaitCue("hanging");
    *is_released = 1;
  });
  CHECK(cudaStreamSynchronize(stream));
  printf("{\"startMs\": %.1f, \"endMs\": %.1f}\n", start_ms, EpochMs());
  releaser.join();
  for (int i = 0; i < 3; i++) Step(stream);
}
