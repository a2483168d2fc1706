#include "base/files.hpp"

#include <linux/limits.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <random>
#include <utility>

#include "base/failure.hpp"

namespace cli {

namespace fs = std::filesystem;

namespace {

bool copy_access_list(const std::string& from, int to) {
  constexpr const char* kName = "system.posix_acl_access";
  std::string list(XATTR_SIZE_MAX, '\0');
  const ssize_t size = getxattr(from.c_str(), kName, list.data(), list.size());
  if (size > 0) return fsetxattr(to, kName, list.data(), static_cast<size_t>(size), 0) == 0;
  const bool has_none = size == 0 || errno == ENODATA || errno == ENOTSUP;
  fremovexattr(to, kName);  // the folder's default
  return has_none;
}

}  // namespace

AtomicFile::AtomicFile(std::string path) : path_(std::move(path)) {
  // Renaming would replace a link or a device where writing goes through it.
  const fs::file_status existing = fs::status(path_);
  if (fs::exists(existing) && !fs::is_regular_file(existing)) {
    throw Failure("argument", text("cannot write {}: it is not a regular file", path_));
  }
  target_ = fs::weakly_canonical(path_);
  draft_ = target_.parent_path() / text(".cuvis-cuda-{:08x}", std::random_device()());
  stream_ = std::fopen(draft_.c_str(), "wxe");
  if (stream_ == nullptr) fail_system("cannot write {}", path_);
  if (!fs::exists(existing)) return;
  std::error_code ignored;
  fs::permissions(draft_, existing.permissions(), ignored);
  // Without its access list, the mode would grant the group what only listed users had.
  if (!copy_access_list(path_, fileno(stream_))) {
    fs::permissions(draft_, fs::perms::group_all, fs::perm_options::remove, ignored);
  }
}

AtomicFile::~AtomicFile() {
  std::fclose(stream_);
  unlink(draft_.c_str());
}

void AtomicFile::commit() {
  if (std::fflush(stream_) != 0 || fsync(fileno(stream_)) != 0 ||
      std::rename(draft_.c_str(), target_.c_str()) != 0) {
    fail_system("cannot write {}", path_);
  }
}

TemporaryFolder::TemporaryFolder() : path_(fs::temp_directory_path() / "cuvis-cuda-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) fail_system("cannot create {}", path_);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace cli
