#include "claims.h"

#include <errno.h>
#include <unistd.h>

#include "host.h"

namespace warpwatch {
namespace {

constexpr size_t kMaxValueBytes = 256;

constexpr const char* kVariables[] = {
    "WARPWATCH_JOB",        "WARPWATCH_BUDGET", "WARPWATCH_RUN", "SLURM_JOB_ID",
    "TORCHELASTIC_RUN_ID",  "RAY_JOB_ID",       "RANK",          "SLURM_PROCID",
    "OMPI_COMM_WORLD_RANK", "PMI_RANK",         "TRACEPARENT",
};

}  // namespace

std::string ProcessClaims() {
  std::string claims;
  const auto add = [&](const std::string& key, const std::string& value) {
    if (!value.empty()) claims += key + '=' + value.substr(0, kMaxValueBytes) + '\0';
  };
  add("pid", std::to_string(getpid()));
  add("executable", program_invocation_short_name);
  for (const char* variable : kVariables) add(variable, Env(variable));
  return claims;
}

}  // namespace warpwatch
