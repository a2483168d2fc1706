#pragma once

#include <string>
#include <string_view>

#include "base/bytes.hpp"

namespace cuvis_cuda::impl {

constexpr uint64_t kMaxCodeBytes = kGiB;

// The driver takes no length, and would read past the end of code that is cut short. This gives a
// copy that it can read safely.
std::string checked_code(std::string_view code);

}  // namespace cuvis_cuda::impl
