// Keeps tracing inside a cost budget, by tracing in bursts at random times.
//
// The budget is earned as the process runs, and spent on an estimate of what each traced operation
// cost. That is mostly time on the host, which delays nothing while the GPU has work queued. So it
// counts only where the GPU was found waiting for it, and a GPU-bound job is never paused.
#pragma once

#include <cstdint>
#include <random>

namespace warpwatch {

class Governor {
 public:
  Governor();

  // The share of the time that tracing may cost; 0 for no limit.
  void SetBudget(double budget);
  void SetRecordsCalls(bool records_calls) { records_calls_ = records_calls; }
  // Give operations in the order of their launches.
  void Charge(uint64_t start_ns, uint64_t end_ns, uint32_t correlation_id);
  // Whether to trace from now on.
  bool AllowsTracing(uint64_t now_ns);
  // A burst overruns until its records are seen, so they should be flushed soon.
  bool IsInBurst() const { return is_on_ && is_sampling_; }

 private:
  double budget_ = 0;
  double credit_ns_ = 0;
  double resume_credit_ns_ = 0;
  uint64_t earned_until_ns_ = 0;
  bool records_calls_ = false;
  bool is_on_ = true;
  bool is_sampling_ = false;
  std::minstd_rand random_;

  uint64_t busy_until_ns_ = 0;
  uint32_t launch_id_ = 0;
  // What is left of the GPU's wait for the current launch, which a graph's nodes share.
  uint64_t wait_ns_ = 0;
  // Host time that tracing took, and that the GPU has not had to wait for yet.
  uint64_t lag_ns_ = 0;
};

}  // namespace warpwatch
