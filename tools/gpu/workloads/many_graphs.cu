// many_graphs KERNELS PER_SECOND [POOL_LIMIT]: replays 256 different graphs from 4 threads, no
// faster than that. Prints a line of JSON twice a second and at the end: kernels so far, and memory
// in use. POOL_LIMIT is the most device buffers that the injected CUPTI may have.
#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

#include "common.h"

constexpr int kThreads = 4;
constexpr int kGraphsPerThread = 64;

extern "C" __global__ void even() {}
extern "C" __global__ void odd() {}

struct Graph {
  cudaGraphExec_t executable;
  int nodes;
};

static std::atomic<long> launched{0};

static std::vector<Graph> Build(cudaStream_t stream, int thread) {
  std::vector<Graph> graphs;
  for (int i = 0; i < kGraphsPerThread; i++) {
    const int nodes = 100 + i * kThreads + thread;
    const auto launch = [&] {
      for (int node = 0; node < nodes; node++) {
        (node % 2 ? odd : even)<<<1 + i % 4, 32, 0, stream>>>();
      }
    };
    graphs.push_back({Capture(stream, launch), nodes});
  }
  return graphs;
}

static void Replay(cudaStream_t stream, std::vector<Graph> graphs, long total, double per_second) {
  const auto began = std::chrono::steady_clock::now();
  for (size_t i = 0; launched < total; i++) {
    const Graph& graph = graphs[i % graphs.size()];
    CHECK(cudaGraphLaunch(graph.executable, stream));
    launched += graph.nodes;
    if (i % 8 != 7) continue;
    CHECK(cudaStreamSynchronize(stream));
    std::this_thread::sleep_until(began + std::chrono::duration<double>(launched / per_second));
  }
  CHECK(cudaStreamSynchronize(stream));
}

static void PrintUse() {
  size_t pages = 0, resident_pages = 0, free_bytes, gpu_bytes;
  std::ifstream("/proc/self/statm") >> pages >> resident_pages;
  CHECK(cudaMemGetInfo(&free_bytes, &gpu_bytes));
  printf("{\"kernels\": %ld, \"hostMiB\": %zu, \"gpuMiB\": %zu}\n", launched.load(),
         (resident_pages * getpagesize()) >> 20, (gpu_bytes - free_bytes) >> 20);
  fflush(stdout);
}

// After cuInit, which loads CUPTI, and before there is a context.
static void LimitDeviceBuffers(size_t limit) {
  constexpr int kPoolLimit = 2;  // CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_POOL_LIMIT
  int devices, version;
  CHECK(cudaGetDeviceCount(&devices));
  CHECK(cudaDriverGetVersion(&version));
  void* cupti = nullptr;
  for (int major = version / 1000; major >= 12 && !cupti; major--) {
    cupti = dlopen(("libcupti.so." + std::to_string(major)).c_str(), RTLD_LAZY | RTLD_NOLOAD);
  }
  const auto call = [&](const char* name, size_t* value) {
    size_t size_bytes = sizeof *value;
    const auto function = reinterpret_cast<int (*)(int, size_t*, void*)>(dlsym(cupti, name));
    return function ? function(kPoolLimit, &size_bytes, value) : -1;
  };
  size_t now = 0;
  const int set = call("cuptiActivitySetAttribute", &limit);
  const int got = call("cuptiActivityGetAttribute", &now);
  if (now == limit) return;
  fprintf(stderr, "the pool's limit is %zu: setting gave %d, and getting %d\n", now, set, got);
  exit(1);
}

int main(int argc, char** argv) {
  if (argc > 3) LimitDeviceBuffers(atol(argv[3]));
  const long total = atol(argv[1]);
  cudaStream_t streams[kThreads];
  std::vector<Graph> graphs[kThreads];
  for (int i = 0; i < kThreads; i++) {
    streams[i] = NewStream();
    graphs[i] = Build(streams[i], i);
  }

  std::vector<std::thread> threads;
  for (int i = 0; i < kThreads; i++) {
    threads.emplace_back(Replay, streams[i], graphs[i], total, atof(argv[2]));
  }
  for (; launched < total; usleep(500'000)) PrintUse();
  for (std::thread& thread : threads) thread.join();
  PrintUse();
}
