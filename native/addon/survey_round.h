// One pass over the node's GPUs. packages/collector/src/nvml/round.ts describes each field.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace warpwatch::nvml {

// By the names that JavaScript knows. What was not read has no entry.
using Figures = std::vector<std::pair<const char*, double>>;
using Texts = std::vector<std::pair<const char*, std::string>>;

struct Description {
  Texts texts;
  Figures figures;
};

struct SurveyedProcess {
  uint32_t pid;
  const char* kind;
  Figures figures;
};

struct SurveyedDevice {
  Description description;
  int64_t start_ns = 0;
  int64_t end_ns = 0;
  bool is_split = false;
  bool is_vacant = false;
  Figures figures;
  std::optional<std::vector<SurveyedProcess>> processes;
};

struct Xid {
  std::string uuid;
  uint32_t instance_id;
  uint64_t code;
};

struct Failure {
  std::string subject;
  int status;
};

struct Round {
  int64_t at_ns = 0;
  std::optional<Failure> failure;
  std::vector<SurveyedDevice> devices;
  std::vector<Xid> xids;
};

template <typename Clock = std::chrono::steady_clock>
int64_t NowNs() {
  return std::chrono::nanoseconds(Clock::now().time_since_epoch()).count();
}

}  // namespace warpwatch::nvml
