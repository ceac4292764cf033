// Turns record kinds on and off, around CUPTI's quirks. While another thread launches work:
//
// - Kernels can be turned on and off at will.
// - Turning copies or memsets off can crash the workload, so once on they stay on.
// - Turning them on before kernels can end that thread's kernel records for good, without an error.
#pragma once

#include <string>
#include <vector>

#include "activity.h"

namespace warpwatch {

class KindSwitch {
 public:
  struct Refusal {
    uint32_t kind;
    std::string reason;
  };

  KindSwitch(const CuptiApi& cupti, Activity& activity) : cupti_(cupti), activity_(activity) {}

  // Makes `wanted` the enabled kinds. A refusal is reported once, and is final. Of the call
  // kinds that are in `launches_only`, just the calls that launch work are recorded.
  std::vector<Refusal> Set(KindSet wanted, bool is_in_init, KindSet launches_only = {});
  // Turns off what a pause between bursts is for: kernels, and the calls kept only for their sake.
  void Pause();

  // Another client may turn any kind off.
  void Forget() { enabled_ = narrowed_ = {}; }

 private:
  CuptiApi::Result Enable(uint32_t kind, bool is_in_init);
  void Disable(uint32_t kind);
  void NarrowToLaunches(uint32_t kind);

  const CuptiApi& cupti_;
  Activity& activity_;
  KindSet enabled_;
  KindSet enabled_in_init_;
  KindSet narrowed_;
  KindSet refused_;
  int retries_left_ = 50;
};

}  // namespace warpwatch
