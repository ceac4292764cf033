// Makes every kind of CUPTI record that one GPU can, and prints the facts to check them against.
#include <cuda.h>
#include <cuda_runtime.h>
#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtCudaRt.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#define CHECK(call) Check(static_cast<int>(call), #call)

static void Check(int result, const char* call) {
  if (result == 0) return;
  fprintf(stderr, "%s failed with %d\n", call, result);
  exit(1);
}

constexpr size_t kDeviceBytes = 3 << 20;
constexpr size_t kPoolBytes = 5 << 20;
constexpr size_t kManagedBytes = 8 << 20;

extern "C" __global__ void shaped(float* out) {
  __shared__ float tile[256];
  tile[threadIdx.x] = threadIdx.y;
  __syncthreads();
  out[threadIdx.x] = tile[255 - threadIdx.x];
}

extern "C" __global__ void touch(char* bytes) {
  bytes[(blockIdx.x * blockDim.x + threadIdx.x) * 4096]++;
}

static void OnHost(void*) { usleep(2000); }

static void RunInRanges(float* device, cudaStream_t stream) {
  nvtxRangePushA("outer");
  nvtxEventAttributes_t inner{NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE};
  inner.messageType = NVTX_MESSAGE_TYPE_ASCII;
  inner.message.ascii = "inner";
  inner.category = 7;
  inner.colorType = NVTX_COLOR_ARGB;
  inner.color = 0xff00ff00;
  inner.payloadType = NVTX_PAYLOAD_TYPE_UNSIGNED_INT64;
  inner.payload.ullValue = 42;
  nvtxRangePushEx(&inner);
  shaped<<<dim3(5, 3, 2), dim3(64, 2, 1), 2048, stream>>>(device);
  nvtxRangePop();
  nvtxMarkA("launched");
  CHECK(cudaStreamSynchronize(stream));
  nvtxRangePop();
}

static void RunWithExternalId(float* device, cudaStream_t stream) {
  const char* path = getenv("WARPWATCH_CUPTI");
  // For an empty path, dlopen gives the program itself.
  void* cupti = path && *path ? dlopen(path, RTLD_NOW | RTLD_NOLOAD) : nullptr;
  if (!cupti) return;
  const int custom = 3;
  auto push = (int (*)(int, uint64_t))dlsym(cupti, "cuptiActivityPushExternalCorrelationId");
  auto pop = (int (*)(int, uint64_t*))dlsym(cupti, "cuptiActivityPopExternalCorrelationId");
  push(custom, 0xfedcba9876543210);
  CHECK(cudaMemsetAsync(device, 0, 8, stream));
  pop(custom, nullptr);
}

static void RunOnHost(cudaStream_t stream) {
  CHECK(cudaLaunchHostFunc(stream, OnHost, nullptr));
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  CHECK(cudaLaunchHostFunc(stream, OnHost, nullptr));
  CHECK(cudaStreamEndCapture(stream, &graph));
  CHECK(cudaGraphInstantiate(&executable, graph));
  CHECK(cudaGraphLaunch(executable, stream));
}

static void MigrateBothWays() {
  char* managed;
  CHECK(cudaMallocManaged(&managed, kManagedBytes));
  memset(managed, 1, kManagedBytes);
  touch<<<kManagedBytes / 4096 / 128, 128>>>(managed);
  CHECK(cudaDeviceSynchronize());
  memset(managed, 2, kManagedBytes);
}

static unsigned MakeGreenContext() {
  CUdevResource all, part;
  CUdevResourceDesc description;
  CUgreenCtx context;
  unsigned groups = 1;
  CHECK(cuDeviceGetDevResource(0, &all, CU_DEV_RESOURCE_TYPE_SM));
  CHECK(cuDevSmResourceSplitByCount(&part, &groups, &all, nullptr, 0, 16));
  CHECK(cuDevResourceGenerateDesc(&description, &part, 1));
  CHECK(cuGreenCtxCreate(&context, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
  return part.sm.smCount;
}

int main() {
  float *device, *pooled;
  static char host[4096];
  cudaStream_t stream;
  cudaEvent_t event;
  CUmodule module;
  CHECK(cudaMalloc(&device, kDeviceBytes));
  CHECK(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, -1));
  // Some kinds can only be enabled once the driver is up.
  usleep(400'000);
  nvtxNameOsThreadA(gettid(), "main thread");
  nvtxNameCudaStreamA(stream, "work stream");

  CHECK(cudaMemsetAsync(device, 0x5a, 1 << 20, stream));
  CHECK(cudaMemcpyAsync(device, host, sizeof host, cudaMemcpyHostToDevice, stream));
  RunInRanges(device, stream);
  RunWithExternalId(device, stream);
  CHECK(cudaEventCreate(&event));
  CHECK(cudaEventRecord(event, stream));
  CHECK(cudaEventSynchronize(event));
  CHECK(cudaMallocAsync(&pooled, kPoolBytes, stream));
  CHECK(cudaFreeAsync(pooled, stream));
  RunOnHost(stream);
  MigrateBothWays();
  CHECK(cuModuleLoadData(&module,
                         ".version 7.0\n.target sm_60\n.address_size 64\n.entry jit() { ret; }"));
  const unsigned green_sms = MakeGreenContext();
  const int error = cudaSetDevice(99);
  CHECK(cudaFree(device));
  // Long enough for CUPTI to sample clocks and power.
  usleep(1'200'000);

  cudaDeviceProp gpu;
  cudaFuncAttributes kernel;
  CHECK(cudaGetDeviceProperties(&gpu, 0));
  CHECK(cudaFuncGetAttributes(&kernel, shaped));
  printf(R"({"pid":%d,"address":%zu,"poolAddress":%zu,"error":%d,"greenSms":%u,"registers":%d,)"
         R"("sms":%d,"l2Bytes":%d,"model":"%s"})"
         "\n",
         getpid(), reinterpret_cast<size_t>(device), reinterpret_cast<size_t>(pooled), error,
         green_sms, kernel.numRegs, gpu.multiProcessorCount, gpu.l2CacheSize, gpu.name);
}
