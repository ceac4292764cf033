#include "ranges.h"

#include <dlfcn.h>

#include <atomic>

#include "cupti_search.h"
#include "request_names.h"

namespace warpwatch::ranges {
namespace {

using namespace nvtx;

std::atomic<bool> were_opened{false};
std::atomic<void (*)()> on_first_range{nullptr};

// An argument on its way to CUPTI. A request's name in it becomes an alias.
template <typename Value>
class Argument {
 public:
  explicit Argument(Value value) : value_(value) {}
  Value Get() const { return value_; }

 private:
  const Value value_;
};

template <>
class Argument<const char*> {
 public:
  explicit Argument(const char* name) : name_(name), alias_(request_names::AliasFor(name)) {}
  const char* Get() const { return alias_ ? alias_->data() : name_; }

 private:
  const char* const name_;
  const std::optional<request_names::Name> alias_;
};

template <>
class Argument<const Attributes*> {
 public:
  explicit Argument(const Attributes* given) : given_(given) {
    if (!given || given->size_bytes != sizeof copy_ || given->message_type != kAsciiMessage) return;
    if (!(alias_ = request_names::AliasFor(given->message))) return;
    copy_ = *given;
    copy_.message = alias_->data();
  }
  const Attributes* Get() const { return alias_ ? &copy_ : given_; }

 private:
  const Attributes* const given_;
  std::optional<request_names::Name> alias_;
  Attributes copy_{};
};

// Stands in front of one of CUPTI's functions that open a range.
template <uint32_t module, unsigned slot, typename Result, typename... Arguments>
class Opener {
 public:
  explicit Opener(GetExportTable get_table)
      : place_(SlotOf(get_table, module, slot)), unset_(place_ ? *place_ : nullptr) {}

  // A function that CUPTI did not set is NVTX's own, and NVTX looks for it afterwards.
  void Interpose() const {
    if (!place_ || !*place_ || *place_ == unset_) return;
    open_ = reinterpret_cast<Result (*)(Arguments...)>(*place_);
    *place_ = reinterpret_cast<Function>(Open);
  }

 private:
  static Result Open(Arguments... arguments) {
    if (!were_opened && !were_opened.exchange(true)) on_first_range.load()();
    return open_.load()(Argument<Arguments>(arguments).Get()...);
  }

  static inline std::atomic<Result (*)(Arguments...)> open_{nullptr};
  Function* const place_;
  const Function unset_;
};

template <typename... Openers>
int ConnectThrough(InitializeTool initialize, GetExportTable get_table) {
  return [&](const Openers&... openers) {
    const int result = initialize(get_table);
    if (result) (openers.Interpose(), ...);
    return result;
  }(Openers(get_table)...);
}

}  // namespace

int Connect(GetExportTable get_table, void (*on_first)()) {
  void* initialize = dlsym(OpenCupti(), "InitializeInjectionNvtx2");
  if (!initialize) return 0;
  on_first_range = on_first;
  return ConnectThrough<Opener<kCore, kRangeStartEx, uint64_t, const Attributes*>,
                        Opener<kCore, kRangeStartA, uint64_t, const char*>,
                        Opener<kCore, kRangeStartW, uint64_t, const wchar_t*>,
                        Opener<kCore, kRangePushEx, int, const Attributes*>,
                        Opener<kCore, kRangePushA, int, const char*>,
                        Opener<kCore, kRangePushW, int, const wchar_t*>,
                        Opener<kDomains, kDomainRangeStartEx, uint64_t, void*, const Attributes*>,
                        Opener<kDomains, kDomainRangePushEx, int, void*, const Attributes*>>(
      reinterpret_cast<InitializeTool>(initialize), get_table);
}

bool WereOpened() { return were_opened; }

}  // namespace warpwatch::ranges
