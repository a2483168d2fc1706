#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "os/file_descriptor.hpp"

namespace cuvis_cuda::impl {

// Equal for two names of one file, as long as nothing writes to it.
struct FileFacts {
  uint64_t device = 0;
  uint64_t inode = 0;
  uint64_t size = 0;
  int64_t written_seconds = 0;
  int64_t written_nanoseconds = 0;

  bool operator==(const FileFacts&) const = default;
};

// Nothing unless the path leads to a regular file.
std::optional<FileFacts> examine_file(const std::string& path);
// Whether anything has this name, be it a link that leads nowhere.
bool name_is_taken(const std::string& path);

// The part of a path after its last slash.
std::string_view file_name(std::string_view path);
// The part before that, with its slash; "./" if there is none.
std::string folder_of(std::string_view path);

// The paths in the prefix's folder that start with it, sorted. No file is examined.
std::vector<std::string> paths_starting_with(const std::string& prefix);

// Opens the path's folder, and keeps it locked while it is open. The wait is bounded, since the
// lock may be that of another program, which holds it for good. Empty if the folder cannot be read.
FileDescriptor lock_folder_of(const std::string& path);

}  // namespace cuvis_cuda::impl
