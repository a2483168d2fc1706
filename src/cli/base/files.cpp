#include "base/files.hpp"

#include <linux/limits.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cstdlib>
#include <random>
#include <utility>

#include "base/failure.hpp"

namespace cli {

namespace fs = std::filesystem;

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
  constexpr const char* kAccessList = "system.posix_acl_access";
  std::string list(XATTR_SIZE_MAX, '\0');
  if (const ssize_t size = getxattr(path_.c_str(), kAccessList, list.data(), list.size());
      size > 0) {
    fsetxattr(fileno(stream_), kAccessList, list.data(), static_cast<size_t>(size), 0);
  } else {
    fremovexattr(fileno(stream_), kAccessList);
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
