#include "os/folder.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <memory>

#include "base/bytes.hpp"
#include "os/process.hpp"
#include "os/system_error.hpp"

namespace cuvis_cuda::impl {
namespace {

std::optional<FileStatus> facts_in(const struct stat& status) {
  if (!S_ISREG(status.st_mode)) return std::nullopt;
  return FileStatus{status.st_dev, status.st_ino, static_cast<uint64_t>(status.st_size),
                    status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

// Scripts use flock() on folders for their own purposes, so saves instead lock one byte of the
// folder, at an offset that nothing else uses. A folder cannot be opened for writing and so takes
// only shared byte locks. A save therefore takes one, checks for a second holder, and backs off if
// there is one. On a file system without such locks, saves run unlocked.
bool try_save_lock(int folder) {
  constexpr off_t kByte = 0x6375766973;  // "cuvis"
  const auto byte_as = [](int16_t type) {
    const struct flock lock{.l_type = type, .l_whence = SEEK_SET, .l_start = kByte, .l_len = 1};
    return lock;
  };
  auto ours = byte_as(F_RDLCK);
  auto theirs = byte_as(F_WRLCK);
  if (fcntl(folder, F_OFD_SETLK, &ours) != 0 || fcntl(folder, F_OFD_GETLK, &theirs) != 0 ||
      theirs.l_type == F_UNLCK || theirs.l_start != kByte) {
    return true;
  }
  ours = byte_as(F_UNLCK);
  fcntl(folder, F_OFD_SETLK, &ours);
  return false;
}

}  // namespace

std::optional<FileStatus> stat_file(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 ? facts_in(status) : std::nullopt;
}

std::optional<FileStatus> stat_file(const FileDescriptor& file) {
  struct stat status{};
  return fstat(file.get(), &status) == 0 ? facts_in(status) : std::nullopt;
}

void fail_as_no_file(const std::string& path, unsigned mode) {
  fail(CUVIS_CUDA_ERROR_ARGUMENT, "{} is {}, not a file", path,
       S_ISDIR(mode) ? "a folder" : "a device, pipe or socket");
}

bool name_is_taken(const std::string& path) {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0;
}

std::string_view file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string folder_of(std::string_view path) {
  path.remove_suffix(file_name(path).size());
  return std::string(path.empty() ? "./" : path);
}

std::vector<std::string> paths_starting_with(const std::string& prefix) {
  const std::string folder = folder_of(prefix);
  const auto close_listing = [](DIR* opened) { closedir(opened); };
  const std::unique_ptr<DIR, decltype(close_listing)> listing(opendir(folder.c_str()));
  if (!listing) fail_system("cannot list the folder {}", folder);

  const std::string_view start = file_name(prefix);
  std::vector<std::string> paths;
  while (true) {
    errno = 0;
    const dirent* entry = readdir(listing.get());
    if (entry == nullptr) break;
    const std::string_view name = entry->d_name;
    if (name.starts_with(start)) paths.push_back(prefix + std::string(name.substr(start.size())));
  }
  if (errno != 0) fail_system("cannot list the folder {}", folder);
  std::ranges::sort(paths);
  return paths;
}

FileDescriptor lock_out_other_saves(const std::string& path, const WhileWaiting& while_waiting) {
  auto folder = FileDescriptor::open(folder_of(path), O_RDONLY | O_DIRECTORY);
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(5);
  while (folder && !try_save_lock(folder.get()) && std::chrono::steady_clock::now() < deadline) {
    while_waiting();
    // The delay is random, so that two saves that backed off from each other do not collide again.
    usleep(500 + read_as<uint16_t>(random_id().data()) % 1000U);
  }
  return folder;
}

}  // namespace cuvis_cuda::impl
