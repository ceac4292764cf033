// A stand-in for NVML on a whole node. Tests copy it, and describe the node in a file named as the
// copy plus ".node", which every call reads anew. Each line is a key and its values:
//
//   gpus 2               how many there are; they are the devices 1 and 2
//   1.power 70000        a reading of device 1. One that has no line is not supported
//   1.compute 41 1024    its processes, as pairs of pid and bytes
//   101.uuid MIG-a       device 100 × GPU + N is that GPU's slice N, counting from 1
//   1.fail 15 | fail 9   every call on that device, or every call, returns this
//   hang 1               every call waits for as long as this line is there
//   xids 1 79 -1         triples of device, code and MIG instance; each is given once
//
// It shares no declaration with the addon. Each call adds its key to the copy plus ".calls".
#include <dlfcn.h>
#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <cstring>
#include <fstream>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

namespace {

using Device = uintptr_t;
using Words = std::vector<std::string>;

constexpr int kUninitialized = 1;
constexpr int kNotSupported = 3;
constexpr int kNotFound = 6;
constexpr int kInsufficientSize = 7;
constexpr int kTimeout = 10;

int starts = 0;
size_t given_xid_words = 0;

std::string Path() {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&Path), &self);
  return self.dli_fname;
}

std::optional<Words> Find(const std::string& key) {
  std::ifstream file(Path() + ".node");
  for (std::string line; std::getline(file, line);) {
    std::istringstream stream(line);
    std::string word;
    if (!(stream >> word) || word != key) continue;
    Words words;
    while (stream >> word) words.push_back(word);
    return words;
  }
  return std::nullopt;
}

// Device 0 is the node itself.
int Ask(Device device, const std::string& name, Words& words) {
  const std::string prefix = device ? std::to_string(device) + "." : "";
  std::ofstream(Path() + ".calls", std::ios::app) << prefix << name << '\n';
  while (Find("hang")) usleep(10'000);
  for (const std::string& key : {std::string("fail"), prefix + "fail"}) {
    if (const auto status = Find(key)) return std::stoi(status->at(0));
  }
  if (starts == 0) return kUninitialized;
  const auto found = Find(prefix + name);
  if (found) words = *found;
  return found ? 0 : kNotSupported;
}

template <typename... Values>
int Numbers(Device device, const std::string& name, Values*... into) {
  Words words;
  size_t next = 0;
  if (const int status = Ask(device, name, words)) return status;
  ((*into = std::stoll(words.at(next++))), ...);
  return 0;
}

int Text(Device device, const char* name, char* into, unsigned size_bytes) {
  Words words;
  if (const int status = Ask(device, name, words)) return status;
  std::string text;
  for (const std::string& word : words) text += (text.empty() ? "" : " ") + word;
  if (text.size() >= size_bytes) return kInsufficientSize;
  strcpy(into, text.c_str());
  return 0;
}

// The entries have the pid first, and its figure in word `at`.
int Pairs(Device device, const char* name, unsigned* count, uint64_t* into, int size, int at) {
  Words words;
  if (const int status = Ask(device, name, words)) return status;
  const unsigned room = *count;
  *count = words.size() / 2;
  if (*count > room) return kInsufficientSize;
  for (unsigned i = 0; i < *count; ++i) {
    into[i * size] = std::stoll(words[2 * i]);
    into[i * size + at] = std::stoll(words[2 * i + 1]);
  }
  return 0;
}

int SampleGpm(Device device, Device* sample) {
  Words words;
  *sample = device;
  return Ask(device, "gpm", words);
}

}  // namespace

#define NUMBER(function, Type, name) \
  int nvmlDeviceGet##function(Device device, Type* into) { return Numbers(device, name, into); }
#define PAIR(function, name)                                             \
  int nvmlDeviceGet##function(Device device, unsigned* a, unsigned* b) { \
    return Numbers(device, name, a, b);                                  \
  }
#define TEXT(function, name)                                              \
  int nvmlDeviceGet##function(Device device, char* into, unsigned size) { \
    return Text(device, name, into, size);                                \
  }
#define LIST(function, name)                                                                     \
  int nvmlDeviceGet##function##RunningProcesses_v3(Device device, unsigned* n, uint64_t* into) { \
    return Pairs(device, name, n, into, 3, 1);                                                   \
  }

extern "C" {

TEXT(UUID, "uuid")
TEXT(Name, "name")
NUMBER(MinorNumber, unsigned, "minor")
NUMBER(MaxMigDeviceCount, unsigned, "parts")
NUMBER(GpuInstanceId, unsigned, "instance")
NUMBER(PowerUsage, unsigned, "power")
NUMBER(EnforcedPowerLimit, unsigned, "powerLimit")
NUMBER(FanSpeed, unsigned, "fan")
NUMBER(PcieReplayCounter, unsigned, "replays")
NUMBER(TotalEnergyConsumption, uint64_t, "energy")
NUMBER(CurrentClocksThrottleReasons, uint64_t, "throttle")
PAIR(CudaComputeCapability, "capability")
PAIR(MigMode, "mig")
PAIR(EncoderUtilization, "encoder")
PAIR(DecoderUtilization, "decoder")
LIST(Compute, "compute")
LIST(Graphics, "graphics")
LIST(MPSCompute, "mps")

int nvmlInit_v2() {
  unsigned count = 0;
  ++starts;
  const int status = Numbers(0, "gpus", &count);
  if (status) --starts;
  return status;
}

int nvmlShutdown() { return --starts < 0 ? kUninitialized : 0; }

int nvmlDeviceGetCount_v2(unsigned* count) { return Numbers(0, "gpus", count); }

int nvmlSystemGetDriverVersion(char* into, unsigned size) { return Text(0, "driver", into, size); }

int nvmlDeviceGetHandleByIndex_v2(unsigned index, Device* device) {
  Words words;
  return Ask(*device = index + 1, "uuid", words);
}

int nvmlDeviceGetHandleByUUID(const char* uuid, Device* device) {
  for (Device gpu = 1; gpu < 100; ++gpu) {
    if (Find(std::to_string(gpu) + ".uuid") != Words{uuid}) continue;
    *device = gpu;
    return 0;
  }
  return kNotFound;
}

int nvmlDeviceGetMigDeviceHandleByIndex(Device gpu, unsigned index, Device* device) {
  Words words;
  return Ask(*device = 100 * gpu + index + 1, "uuid", words) ? kNotFound : 0;
}

int nvmlDeviceGetPciInfo_v3(Device device, char* info) {
  return Text(device, "pci", info + 36, 32);
}

// Multiprocessors, the instance's parts, the slice's parts, and MiB.
int nvmlDeviceGetAttributes_v2(Device device, unsigned* words) {
  return Numbers(device, "shape", words, words + 6, words + 7, words + 8);
}

// Total, reserved, free and used.
int nvmlDeviceGetMemoryInfo_v2(Device device, uint64_t* words) {
  return Numbers(device, "memory", words + 1, words + 2, words + 3, words + 4);
}

int nvmlDeviceGetUtilizationRates(Device device, unsigned* percents) {
  return Numbers(device, "load", percents, percents + 1);
}

// The last 20 periods of 200 ms, all with the present load.
int nvmlDeviceGetSamples(Device device, int, uint64_t, int* type, unsigned* count, uint64_t* into) {
  unsigned percent = 0;
  if (const int status = Numbers(device, "load", &percent)) return status;
  const uint64_t tick =
      std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(200);
  *type = 1;
  *count = 20;
  for (unsigned i = 0; into && i < *count; ++i) {
    into[2 * i] = (tick - i) * 200'000;
    into[2 * i + 1] = percent;
  }
  return 0;
}

int nvmlDeviceGetProcessUtilization(Device device, uint64_t* into, unsigned* count, uint64_t) {
  return Pairs(device, "loads", count, into, 4, 2);
}

int nvmlDeviceGetClockInfo(Device device, int clock, unsigned* into) {
  return Numbers(device, "clock" + std::to_string(clock), into);
}

int nvmlDeviceGetTemperature(Device device, int sensor, unsigned* into) {
  return Numbers(device, "temperature" + std::to_string(sensor), into);
}

int nvmlDeviceGetTotalEccErrors(Device device, int type, int, uint64_t* into) {
  return Numbers(device, "ecc" + std::to_string(type), into);
}

int nvmlDeviceGetRemappedRows(Device device, unsigned* a, unsigned* b, unsigned* c, unsigned* d) {
  return Numbers(device, "rows", a, b, c, d);
}

int nvmlDeviceGetFieldValues(Device device, int, unsigned* words) {
  words[7] = Numbers(device, "field" + std::to_string(words[0]), words + 8);
  return 0;
}

int nvmlEventSetCreate(uintptr_t* set) {
  *set = 1;
  return 0;
}

int nvmlDeviceRegisterEvents(Device device, uint64_t, uintptr_t) {
  Words words;
  return Ask(device, "events", words);
}

int nvmlEventSetWait_v2(uintptr_t, uint64_t* event, unsigned) {
  Words words;
  if (Ask(0, "xids", words) || words.size() <= given_xid_words) return kTimeout;
  event[1] = 8;
  for (const int at : {0, 2, 3}) event[at] = std::stoll(words.at(given_xid_words++));
  return 0;
}

int nvmlGpmQueryDeviceSupport(Device device, unsigned* words) {
  return Numbers(device, "hasGpm", words + 1);
}

int nvmlGpmSampleAlloc(Device** sample) {
  *sample = new Device();
  return 0;
}

int nvmlGpmSampleFree(Device* sample) {
  delete sample;
  return 0;
}

int nvmlGpmSampleGet(Device device, Device* sample) { return SampleGpm(device, sample); }

int nvmlGpmMigSampleGet(Device gpu, unsigned instance, Device* sample) {
  for (Device slice = 100 * gpu + 1; slice < 100 * gpu + 8; ++slice) {
    const auto its = Find(std::to_string(slice) + ".instance");
    if (its == Words{std::to_string(instance)}) return SampleGpm(slice, sample);
  }
  return kNotFound;
}

// The line has pairs of a metric's id and its value.
int nvmlGpmMetricsGet(char* query) {
  struct Metric {
    unsigned id;
    int status;
    double value;
    char* names[3];
  };
  const Device* const* samples = reinterpret_cast<Device**>(query + 8);
  if (*samples[0] != *samples[1]) return kNotFound;
  Words words;
  if (const int status = Ask(*samples[1], "gpm", words)) return status;
  for (unsigned i = 0; i < reinterpret_cast<unsigned*>(query)[1]; ++i) {
    Metric& metric = reinterpret_cast<Metric*>(query + 24)[i];
    metric.status = kNotSupported;
    for (size_t at = 0; at + 1 < words.size(); at += 2) {
      if (std::stoul(words[at]) == metric.id) metric = {metric.id, 0, std::stod(words[at + 1]), {}};
    }
  }
  return 0;
}

}  // extern "C"
