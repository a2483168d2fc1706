#pragma once

#include <string>
#include <string_view>

#include "base/bytes.hpp"

namespace cuvis_cuda::impl {

constexpr uint64_t kMaxCodeBytes = kGiB;

// Checks that a cubin, fatbin or PTX text is complete, and returns a null-terminated copy. The
// driver takes no length, and would read past the end of truncated code.
std::string checked_code(std::string_view code);

}  // namespace cuvis_cuda::impl
