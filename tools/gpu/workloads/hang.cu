// A GPU-bound job that runs for 4 s, hangs in a kernel until its input closes, and then goes on.
// With the argument `launch-bound`, it starts with 1 s of tiny steps instead, which get it sampled.
// Prints a line of JSON with the hang's times.
#include <cstring>
#include <thread>

#include "common.h"

// If nothing releases it, the GPU is still given back.
constexpr uint64_t kLongestHangNs = 60'000'000'000;

extern "C" __global__ void layer() { Spin(1'000'000); }

extern "C" __global__ void tiny() {}

extern "C" __global__ void deadlocked(const volatile int* is_released) {
  const uint64_t end_ns = GpuNs() + kLongestHangNs;
  while (!*is_released && GpuNs() < end_ns) Spin(100'000);
}

static void Step(cudaStream_t stream) {
  for (int i = 0; i < 100; i++) layer<<<1, 1, 0, stream>>>();
  CHECK(cudaStreamSynchronize(stream));
}

static void TinySteps(cudaStream_t stream) {
  for (const double end_ms = EpochMs() + 1000; EpochMs() < end_ms;) {
    tiny<<<1, 1, 0, stream>>>();
    CHECK(cudaStreamSynchronize(stream));
  }
}

int main(int argc, char** argv) {
  Load(layer, tiny, deadlocked);
  cudaStream_t stream = NewStream();
  int* flag;
  CHECK(cudaMallocHost(&flag, sizeof *flag));
  volatile int* is_released = flag;
  *is_released = 0;
  if (argc > 1 && strcmp(argv[1], "launch-bound") == 0) {
    TinySteps(stream);
  } else {
    for (int i = 0; i < 40; i++) Step(stream);
  }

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
