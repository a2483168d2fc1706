#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace cuvis_cuda::impl {

// A file of this thread's folder in /proc, which unlike /proc/self outlives the main thread.
std::string path_in_proc(std::string_view name);

// Reads such a file, whose size says nothing of its length. Nothing, with errno set, on a failure.
std::optional<std::string> read_kernel_table(std::string_view name);

}  // namespace cuvis_cuda::impl
