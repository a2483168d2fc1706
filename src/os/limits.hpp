#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

// Finds the system limit that made an allocation or a thread start fail, for error messages.
namespace cuvis_cuda::impl {

// A null-terminated string in a fixed array, since the heap may be exhausted.
using LimitText = std::array<char, 256>;

// Describes the limits that keep the process from mapping `wanted` more bytes, or is empty if none
// does. Without a size, it describes every limit that is set.
LimitText memory_limit_reached(std::optional<uint64_t> wanted) noexcept;

// The same for an unknown size, ready to append to a message: "; " and the limits, or "".
std::string memory_limits_clause();

// Says which limit keeps the process from starting a thread.
std::string thread_limit_reached();

}  // namespace cuvis_cuda::impl
