#pragma once

#include <cstdint>
#include <functional>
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
  bool is_same_file(const FileFacts& other) const {
    return device == other.device && inode == other.inode;
  }
};

// Nothing unless the path leads to a regular file.
std::optional<FileFacts> examine_file(const std::string& path);
// The same for an open file.
std::optional<FileFacts> examine_file(const FileDescriptor& file);
// Throws for a path whose st_mode is not that of a regular file.
[[noreturn]] void fail_as_no_file(const std::string& path, unsigned mode);
// Whether anything has this name, be it a link that leads nowhere.
bool name_is_taken(const std::string& path);

// The part of a path after its last slash.
std::string_view file_name(std::string_view path);
// The part before that, with its slash; "./" if there is none.
std::string folder_of(std::string_view path);

// The paths in the prefix's folder that start with it, sorted. No file is examined.
std::vector<std::string> paths_starting_with(const std::string& prefix);

// Runs about once a millisecond, and ends the wait by throwing.
using WhileWaiting = std::function<void()>;
// Waits only for this library's other saves, never for a lock that another program has taken.
FileDescriptor lock_out_other_saves(const std::string& path, const WhileWaiting& while_waiting);

}  // namespace cuvis_cuda::impl
