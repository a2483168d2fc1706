#include "os/folder.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <memory>

#include "os/system_error.hpp"

namespace cuvis_cuda::impl {

std::optional<FileFacts> examine_file(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return FileFacts{status.st_dev, status.st_ino, static_cast<uint64_t>(status.st_size),
                   status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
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

FileDescriptor lock_folder_of(const std::string& path) {
  const std::string name = folder_of(path);
  auto folder = FileDescriptor::from([&] {
    return uninterrupted([&] { return open(name.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC); });
  });
  for (int milliseconds = 0; folder && milliseconds < 5000; ++milliseconds) {
    if (flock(folder.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) break;
    usleep(1000);
  }
  return folder;
}

}  // namespace cuvis_cuda::impl
