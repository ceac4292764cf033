#include "request_names.h"

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "guests.h"
#include "host.h"

namespace warpwatch::request_names {
namespace {

constexpr std::string_view kNamePrefix = "traceparent=";
constexpr std::string_view kAliasPrefix = "warpwatch request ";
constexpr size_t kSlots = 16384;
// Far longer than CUPTI can withhold a record, so this one was lost.
constexpr uint64_t kAbandonedNs = 600 * kSecondNs;

struct Slot {
  // 0 when free.
  std::atomic<uint64_t> claimed_ns;
  std::atomic<bool> is_filled;
  Name name;
};

Slot slots[kSlots];
std::atomic<size_t> turn{0};

bool StartsWith(const char* text, std::string_view prefix) {
  return text && strncmp(text, prefix.data(), prefix.size()) == 0;
}

}  // namespace

std::optional<Name> AliasFor(const char* name) {
  if (!StartsWith(name, kNamePrefix) || strnlen(name, sizeof(Name)) == sizeof(Name)) return {};
  // Another profiler's records don't pass through us, so it would be left with the alias.
  if (guests::HaveTurn()) return {};
  const size_t index = turn++ % kSlots;
  Slot& slot = slots[index];
  const uint64_t now_ns = MonotonicNs();
  uint64_t claimed_ns = slot.claimed_ns;
  if (claimed_ns != 0 && now_ns < claimed_ns + kAbandonedNs) return {};
  if (!slot.claimed_ns.compare_exchange_strong(claimed_ns, now_ns)) return {};
  strcpy(slot.name.data(), name);
  slot.is_filled = true;
  Name alias;
  snprintf(alias.data(), alias.size(), "%s%zu", kAliasPrefix.data(), index);
  return alias;
}

std::optional<Name> Redeem(const char* alias) {
  if (!StartsWith(alias, kAliasPrefix)) return {};
  const size_t index = strtoul(alias + kAliasPrefix.size(), nullptr, 10);
  if (index >= kSlots || !slots[index].is_filled.exchange(false)) return {};
  const Name name = slots[index].name;
  slots[index].claimed_ns = 0;
  return name;
}

}  // namespace warpwatch::request_names
