#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "os/file_descriptor.hpp"

namespace cuvis_cuda::impl {

// A file's identity, size and modification time. Two paths to one file give equal values as long as
// nothing writes to it.
struct FileStatus {
  uint64_t device = 0;
  uint64_t inode = 0;
  uint64_t size = 0;
  int64_t written_seconds = 0;
  int64_t written_nanoseconds = 0;

  bool operator==(const FileStatus&) const = default;
  bool is_same_file(const FileStatus& other) const {
    return device == other.device && inode == other.inode;
  }
};

// Returns nullopt unless the path leads to a regular file.
std::optional<FileStatus> stat_file(const std::string& path);
// The same for an open file.
std::optional<FileStatus> stat_file(const FileDescriptor& file);
// Throws for a path whose st_mode is not that of a regular file.
[[noreturn]] void fail_as_no_file(const std::string& path, unsigned mode);
// Whether the path exists, even as a dangling symbolic link.
bool name_is_taken(const std::string& path);

// The part of a path after its last slash.
std::string_view file_name(std::string_view path);
// The part of a path up to and including its last slash, or "./" if it has none.
std::string folder_of(std::string_view path);

// Lists the paths that start with the prefix, sorted. It reads only the folder, and calls stat() on
// no file.
std::vector<std::string> paths_starting_with(const std::string& prefix);

// A callback that runs about once a millisecond during a wait. It cancels the wait by throwing.
using WhileWaiting = std::function<void()>;
// Opens the path's folder and locks it against this library's other saves until the result is
// closed. Locks that other programs take have no effect on it.
//
// Returns an empty descriptor if the folder cannot be read. After five seconds it returns without
// the lock, since the holder may be a stopped process.
FileDescriptor lock_out_other_saves(const std::string& path, const WhileWaiting& while_waiting);

}  // namespace cuvis_cuda::impl
