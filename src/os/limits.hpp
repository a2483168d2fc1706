#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

// Finds out which of the system's limits has refused memory or a thread.
namespace cuvis_cuda::impl {

// A null-terminated text that takes no heap memory, since none may be left.
using LimitText = std::array<char, 256>;

// Says which limit keeps the process from mapping that many more bytes; empty if none does. Where
// the size is not known, it names each limit that is set.
LimitText memory_limit_reached(std::optional<uint64_t> wanted) noexcept;

// The same for an unknown size, as the end of a message: "; " and the limits, or nothing.
std::string memory_limits_clause();

// Says which limit keeps the process from starting a thread.
std::string thread_limit_reached();

}  // namespace cuvis_cuda::impl
