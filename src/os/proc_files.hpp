#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace cuvis_cuda::impl {

// The path of a file in /proc/thread-self. Unlike /proc/self, that folder still works after the
// main thread has exited.
std::string path_in_proc(std::string_view name);

// Reads such a file to its end, since stat() does not give its length. On failure it returns
// nullopt with errno set.
std::optional<std::string> read_proc_file(std::string_view name);

}  // namespace cuvis_cuda::impl
