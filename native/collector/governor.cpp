#include "governor.h"

#include <algorithm>

#include "host.h"

namespace warpwatch {
namespace {

// What CUPTI adds to one operation, rounded up from measurements on Hopper: docs/performance.md.
constexpr uint64_t kDeviceCostNs = 300;
constexpr uint64_t kLaunchCostNs = 8000;
constexpr uint64_t kCallRecordCostNs = 1000;
constexpr uint64_t kGraphNodeCostNs = 2000;
// A wait is blamed on this many launches before it, too. Earlier ones were probably caught up with.
constexpr uint64_t kMaxLagNs = 16 * kLaunchCostNs;
// Operations that were queued in time are still up to this far apart.
constexpr uint64_t kQueuedGapNs = 2500;
constexpr uint64_t kSwitchCostNs = 200'000;

// These three are in run time, whose budget they stand for.
constexpr double kMaxSavingNs = 3 * kSecondNs;
constexpr double kMinPauseNs = 0.25 * kSecondNs;
constexpr double kMaxPauseNs = 1 * kSecondNs;
// A longer step means that the process was stopped, on average halfway through a tick.
constexpr uint64_t kMaxStepNs = 150 * kMillisecondNs;
constexpr uint64_t kStoppedStepNs = 50 * kMillisecondNs;

}  // namespace

Governor::Governor() : random_(static_cast<uint32_t>(MonotonicNs())) {}

void Governor::SetBudget(double budget) {
  if (budget == budget_) return;
  budget_ = budget;
  credit_ns_ = budget * kMaxSavingNs;
}

void Governor::Charge(uint64_t start_ns, uint64_t end_ns, uint32_t correlation_id) {
  if (correlation_id != launch_id_) {
    launch_id_ = correlation_id;
    lag_ns_ =
        std::min(lag_ns_ + kLaunchCostNs + (records_calls_ ? kCallRecordCostNs : 0), kMaxLagNs);
    const uint64_t due_ns = busy_until_ns_ + kQueuedGapNs;
    wait_ns_ = start_ns > due_ns ? start_ns - due_ns : 0;
  } else if (wait_ns_ > 0) {
    lag_ns_ += kGraphNodeCostNs;
  }
  const uint64_t delay_ns = std::min(wait_ns_, lag_ns_);
  lag_ns_ -= delay_ns;
  wait_ns_ -= delay_ns;
  // Not the latest end of all: one stream's long kernel would hide another's, or another GPU's,
  // waits.
  busy_until_ns_ = end_ns;
  credit_ns_ -= static_cast<double>(kDeviceCostNs + delay_ns);
}

bool Governor::AllowsTracing(uint64_t now_ns) {
  const uint64_t elapsed_ns = now_ns - earned_until_ns_;
  const uint64_t step_ns = elapsed_ns > kMaxStepNs ? kStoppedStepNs : elapsed_ns;
  earned_until_ns_ = now_ns;
  credit_ns_ += budget_ * static_cast<double>(step_ns);
  if (budget_ == 0 || credit_ns_ >= budget_ * kMaxSavingNs) {
    credit_ns_ = budget_ * kMaxSavingNs;
    is_sampling_ = false;
    is_on_ = true;
  } else if (is_on_ && credit_ns_ < 0) {
    is_sampling_ = true;
    is_on_ = false;
    credit_ns_ -= kSwitchCostNs;
    // At random, so that bursts cannot keep meeting the same phase of a periodic job.
    resume_credit_ns_ = budget_ * std::uniform_real_distribution(kMinPauseNs, kMaxPauseNs)(random_);
  } else if (credit_ns_ >= resume_credit_ns_) {
    is_on_ = true;
  }
  return is_on_;
}

}  // namespace warpwatch
