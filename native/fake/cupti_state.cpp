#include "cupti_state.h"

#include <cstdlib>
#include <cstring>

namespace fake::cupti {

State& state = *new State;

uint32_t Version() {
  static const char* text = getenv("FAKE_CUPTI_VERSION");
  static const uint32_t version = text ? atoi(text) : kNewestVersion;
  return version;
}

uint32_t Enter(const char* function) {
  if (getpid() != state.pid) abort();  // The real one hangs in a forked child.
  ++state.calls;
  const char* failing = getenv("FAKE_CUPTI_FAIL");
  return failing && strcmp(failing, function) == 0 ? result::kErrorNotInitialized : 0;
}

}  // namespace fake::cupti
