// What the CUDA C++ workloads share.
#pragma once

#include <cuda_runtime.h>

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#define CHECK(call) Check(call, #call)

inline void Check(cudaError_t result, const char* call) {
  if (result == cudaSuccess) return;
  fprintf(stderr, "%s failed: %s\n", call, cudaGetErrorName(result));
  exit(1);
}

__device__ inline uint64_t GpuNs() {
  uint64_t ns;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns));
  return ns;
}

__device__ inline void Spin(uint64_t duration_ns) {
  const uint64_t end_ns = GpuNs() + duration_ns;
  while (GpuNs() < end_ns) {
  }
}

inline double EpochMs() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration<double, std::milli>(now).count();
}

// Prints the line, and waits for the standard input to close.
inline void AwaitCue(const char* line) {
  puts(line);
  fflush(stdout);
  while (getchar() != EOF) {
  }
}

inline cudaStream_t NewStream() {
  cudaStream_t stream;
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

// A kernel that is loaded only at its first launch can wait there for those that are running.
template <typename... Kernels>
void Load(Kernels... kernels) {
  cudaFuncAttributes attributes;
  for (const void* kernel : {reinterpret_cast<const void*>(kernels)...}) {
    CHECK(cudaFuncGetAttributes(&attributes, kernel));
  }
}

// The graph of what `launch` puts on the stream.
template <typename Launch>
cudaGraphExec_t Capture(cudaStream_t stream, Launch launch) {
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
  launch();
  CHECK(cudaStreamEndCapture(stream, &graph));
  CHECK(cudaGraphInstantiate(&executable, graph, 0));
  CHECK(cudaGraphDestroy(graph));
  return executable;
}

// Waits for all work, and reads a __device__ variable.
template <typename Value>
Value Read(const Value& symbol) {
  Value value;
  CHECK(cudaDeviceSynchronize());
  CHECK(cudaMemcpyFromSymbol(&value, symbol, sizeof value));
  return value;
}
