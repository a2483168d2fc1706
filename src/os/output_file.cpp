#include "os/output_file.hpp"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cstdio>
#include <ranges>

#include "base/bytes.hpp"
#include "base/log.hpp"
#include "os/folder.hpp"
#include "os/proc_files.hpp"
#include "os/process.hpp"
#include "os/system_error.hpp"

namespace cuvis_cuda::impl {
namespace {

std::string hidden_path_beside(const std::string& path, std::string_view extension) {
  return format_text("{}.cuvis_cuda-{:016x}.{}", folder_of(path),
                     read_as<uint64_t>(random_id().data()), extension);
}

std::string path_of(const FileDescriptor& file) {
  return path_in_proc(format_text("fd/{}", file.get()));
}

// Copies the POSIX ACL. On a file with an ACL, the mode's group bits are the ACL's mask, so copying
// only the mode would grant the group too much.
void copy_acl(const std::string& from, const FileDescriptor& to) {
  constexpr const char* kName = "system.posix_acl_access";
  std::string list(XATTR_SIZE_MAX, '\0');
  const ssize_t size = getxattr(from.c_str(), kName, list.data(), list.size());
  if (size == 0 || (size < 0 && (errno == ENODATA || errno == ENOTSUP))) {
    fremovexattr(to.get(), kName);  // inherited from the folder's default ACL
  } else if (size < 0 ||
             fsetxattr(to.get(), kName, list.data(), static_cast<size_t>(size), 0) != 0) {
    fail_system("cannot keep the access list of {}", from);
  }
}

}  // namespace

void require_not_write_protected(const std::string& path) {
  if (faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) != 0) {
    fail_system("cannot replace {}", path);
  }
}

OutputFile::TemporaryPath::~TemporaryPath() {
  if (!path.empty()) unlink(path.c_str());
}

OutputFile::OutputFile(std::string path, uint64_t size) : path_(std::move(path)), size_(size) {
  require_file_size_allowed(size, path_);
  struct stat former{};
  if (stat(path_.c_str(), &former) != 0) {
    if (errno != ENOENT) fail_system("cannot write {}", path_);
    create(0666);
  } else {
    if (!S_ISREG(former.st_mode)) fail_as_no_file(path_, former.st_mode);
    require_not_write_protected(path_);
    create(0600);
    // Failures are ignored: only root may change the owner, and some file systems have neither
    // owners nor modes.
    [[maybe_unused]] const bool owned_as_before =
        fchown(descriptor_.get(), former.st_uid, former.st_gid) == 0 ||
        fchown(descriptor_.get(), static_cast<uid_t>(-1), former.st_gid) == 0;
    fchmod(descriptor_.get(), former.st_mode & 0777);
    copy_acl(path_, descriptor_);
  }
}

void OutputFile::reserve_space() const {
  // Not retried on EINTR: tmpfs undoes an interrupted fallocate, so with a periodic timer signal
  // the retries would never end.
  if (fallocate(descriptor_.get(), 0, 0, static_cast<off_t>(size_)) != 0 &&
      (errno == ENOSPC || errno == EDQUOT || errno == EFBIG)) {
    const int code = errno;
    throw system_error(code, format_text("cannot write the {} bytes of {}", grouped(size_), path_));
  }
}

// O_TMPFILE is preferred, since such a file vanishes even if the process is killed. But not every
// file system supports it, and linking the file later needs /proc.
void OutputFile::create(unsigned mode) {
  descriptor_ = FileDescriptor::open(folder_of(path_), O_TMPFILE | O_WRONLY, mode);
  if (descriptor_ && access(path_of(descriptor_).c_str(), F_OK) == 0) return;
  std::string temporary = hidden_path_beside(path_, "new");
  auto created = FileDescriptor::open(temporary, O_CREAT | O_EXCL | O_WRONLY, mode);
  if (!created) fail_system("cannot create {}", path_);
  descriptor_ = std::move(created);
  temporary_.path = std::move(temporary);
}

void OutputFile::write(uint64_t offset, std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = retry_on_eintr([&] {
      return pwrite(descriptor_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    });
    if (count < 0) fail_system("cannot write {}", path_);
    offset += static_cast<uint64_t>(count);
    bytes = bytes.subspan(static_cast<size_t>(count));
  }
}

void OutputFile::finish_writing() {
  if (!descriptor_) return;
  if (retry_on_eintr([&] { return fsync(descriptor_.get()); }) != 0) {
    fail_system("cannot write {}", path_);
  }
  if (!temporary_.path.empty()) return;
  std::string temporary = hidden_path_beside(path_, "new");
  const std::string unnamed = path_of(descriptor_);
  if (linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, temporary.c_str(), AT_SYMLINK_FOLLOW) != 0) {
    fail_system("cannot create {}", path_);
  }
  temporary_.path = std::move(temporary);
}

void OutputFile::back_up_old_file() {
  std::string backup = hidden_path_beside(path_, "old");
  if (rename(path_.c_str(), backup.c_str()) == 0) {
    backup_.path = std::move(backup);
  } else if (errno != ENOENT) {
    fail_system("cannot replace {}", path_);
  }
}

void OutputFile::rename_into_place() {
  if (!descriptor_) return;
  // All old files have been moved away by now. The name can still be taken on a case-insensitive
  // file system, by an earlier one of the new files.
  if (name_is_taken(path_)) throw system_error(EEXIST, format_text("cannot create {}", path_));
  rename_over_path();
}

void OutputFile::rename_over_path() {
  if (rename(temporary_.path.c_str(), path_.c_str()) != 0) fail_system("cannot create {}", path_);
  temporary_.path.clear();
  is_in_place_ = true;
}

void OutputFile::remove_new_file() {
  if (is_in_place_) unlink(path_.c_str());
}

bool OutputFile::restore_backup() {
  if (!backup_.path.empty() && rename(backup_.path.c_str(), path_.c_str()) != 0) return false;
  backup_.path.clear();
  return true;
}

void OutputFile::publish(std::list<OutputFile>& files, const WhileWaiting& while_waiting) {
  for (auto& file : files) file.finish_writing();
  // A single file replaces the former one in one rename, so that a reader never finds it missing.
  if (files.size() == 1) {
    files.front().rename_over_path();
    return;
  }
  // Keeps two concurrent saves from mixing their files.
  const FileDescriptor folder = lock_out_other_saves(files.front().path_, while_waiting);
  try {
    for (auto& file : std::views::reverse(files)) file.back_up_old_file();
    for (auto& file : files) file.rename_into_place();
    if (folder && retry_on_eintr([&] { return fsync(folder.get()); }) != 0 && errno != EINVAL) {
      fail_system("cannot write the folder of {}", files.front().path_);
    }
  } catch (...) {
    for (auto& file : std::views::reverse(files)) file.remove_new_file();
    bool restoring = true;
    for (auto& file : files) {
      restoring = restoring && file.restore_backup();
      if (const std::string kept = std::exchange(file.backup_.path, {}); !kept.empty()) {
        log_warning(
            format_text("the former {} could not be put back; it is now {}", file.path_, kept));
      }
    }
    throw;
  }
}

}  // namespace cuvis_cuda::impl
