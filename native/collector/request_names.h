// CUPTI keeps each distinct range name for good, so a server with one for each request would grow
// without end. CUPTI gets one of a few aliases instead, and the name is put back in its record.
#pragma once

#include <array>
#include <optional>

namespace warpwatch::request_names {

using Name = std::array<char, 72>;

// Nothing for another range's name, or if all aliases are in use. It takes no lock.
std::optional<Name> AliasFor(const char* name);
// The name behind an alias, which is free again. Nothing for any other text.
std::optional<Name> Redeem(const char* alias);

}  // namespace warpwatch::request_names
