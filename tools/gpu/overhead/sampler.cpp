// A CPU profile of one thread, by library. It needs no perf, which virtual machines often lack.
#include <dlfcn.h>
#include <signal.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#include <atomic>
#include <cstring>

namespace {

// Odd, so that it keeps no step with the workload.
constexpr long kPeriodNs = 211'000;
constexpr int kMaxSamples = 1 << 16;

void* addresses[kMaxSamples];
std::atomic<int> count{0};
timer_t timer;

void OnTimer(int, siginfo_t*, void* context) {
  const mcontext_t& registers = static_cast<ucontext_t*>(context)->uc_mcontext;
#ifdef __aarch64__
  const auto address = registers.pc;
#else
  const auto address = registers.gregs[REG_RIP];
#endif
  if (count < kMaxSamples) addresses[count++] = reinterpret_cast<void*>(address);
}

}  // namespace

extern "C" void StartSampling() {
  count = 0;
  struct sigaction action = {};
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  action.sa_sigaction = OnTimer;
  sigaction(SIGPROF, &action, nullptr);
  sigevent event = {};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = SIGPROF;
  event._sigev_un._tid = gettid();
  timer_create(CLOCK_MONOTONIC, &event, &timer);
  const itimerspec period = {{0, kPeriodNs}, {0, kPeriodNs}};
  timer_settime(timer, 0, &period, nullptr);
}

extern "C" int StopSampling() {
  timer_delete(timer);
  return count;
}

extern "C" int SamplesIn(const char* library) {
  int found = 0;
  for (int i = 0; i < count; ++i) {
    Dl_info info;
    found += dladdr(addresses[i], &info) && strstr(info.dli_fname, library);
  }
  return found;
}
