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
#include "os/kernel_table.hpp"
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

// With an access list, the mode's group bits are only its mask, and alone would grant too much.
void copy_access_list(const std::string& from, const FileDescriptor& to) {
  constexpr const char* kName = "system.posix_acl_access";
  std::string list(XATTR_SIZE_MAX, '\0');
  const ssize_t size = getxattr(from.c_str(), kName, list.data(), list.size());
  if (size == 0 || (size < 0 && (errno == ENODATA || errno == ENOTSUP))) {
    fremovexattr(to.get(), kName);  // the folder's default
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

OutputFile::HiddenName::~HiddenName() {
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
    // Only root may give a file away, and some file systems have neither owners nor modes.
    [[maybe_unused]] const bool owned_as_before =
        fchown(descriptor_.get(), former.st_uid, former.st_gid) == 0 ||
        fchown(descriptor_.get(), static_cast<uid_t>(-1), former.st_gid) == 0;
    fchmod(descriptor_.get(), former.st_mode & 0777);
    copy_access_list(path_, descriptor_);
  }
}

void OutputFile::reserve_space() const {
  // Not repeated after a signal: tmpfs then starts from nothing, and under a timer would never end.
  if (fallocate(descriptor_.get(), 0, 0, static_cast<off_t>(size_)) != 0 &&
      (errno == ENOSPC || errno == EDQUOT || errno == EFBIG)) {
    const int code = errno;
    throw system_error(code, format_text("cannot write the {} bytes of {}", grouped(size_), path_));
  }
}

// A file without a name vanishes even if the process is killed, but not every file system has
// them, and naming one later takes /proc.
void OutputFile::create(unsigned mode) {
  descriptor_ = FileDescriptor::open(folder_of(path_), O_TMPFILE | O_WRONLY, mode);
  if (descriptor_ && access(path_of(descriptor_).c_str(), F_OK) == 0) return;
  std::string draft = hidden_path_beside(path_, "new");
  auto created = FileDescriptor::open(draft, O_CREAT | O_EXCL | O_WRONLY, mode);
  if (!created) fail_system("cannot create {}", path_);
  descriptor_ = std::move(created);
  draft_.path = std::move(draft);
}

void OutputFile::write(uint64_t offset, std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = uninterrupted([&] {
      return pwrite(descriptor_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    });
    if (count < 0) fail_system("cannot write {}", path_);
    offset += static_cast<uint64_t>(count);
    bytes = bytes.subspan(static_cast<size_t>(count));
  }
}

void OutputFile::finish_writing() {
  if (!descriptor_) return;
  if (uninterrupted([&] { return fsync(descriptor_.get()); }) != 0) {
    fail_system("cannot write {}", path_);
  }
  if (!draft_.path.empty()) return;
  std::string draft = hidden_path_beside(path_, "new");
  const std::string unnamed = path_of(descriptor_);
  if (linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, draft.c_str(), AT_SYMLINK_FOLLOW) != 0) {
    fail_system("cannot create {}", path_);
  }
  draft_.path = std::move(draft);
}

void OutputFile::set_former_aside() {
  std::string aside = hidden_path_beside(path_, "old");
  if (rename(path_.c_str(), aside.c_str()) == 0) {
    former_.path = std::move(aside);
  } else if (errno != ENOENT) {
    fail_system("cannot replace {}", path_);
  }
}

void OutputFile::take_name() {
  if (!descriptor_) return;
  // Every former file has been set aside. On a file system that ignores case, an earlier one of the
  // new files may have taken this name.
  if (name_is_taken(path_)) throw system_error(EEXIST, format_text("cannot create {}", path_));
  if (rename(draft_.path.c_str(), path_.c_str()) != 0) fail_system("cannot create {}", path_);
  draft_.path.clear();
  named_ = true;
}

void OutputFile::withdraw() {
  if (named_) unlink(path_.c_str());
}

bool OutputFile::restore_former() {
  if (!former_.path.empty() && rename(former_.path.c_str(), path_.c_str()) != 0) return false;
  former_.path.clear();
  return true;
}

void OutputFile::publish(std::list<OutputFile>& files, const WhileWaiting& while_waiting) {
  for (auto& file : files) file.finish_writing();
  // Keeps two publishers from mixing their files.
  const FileDescriptor folder = lock_out_other_saves(files.front().path_, while_waiting);
  try {
    for (auto& file : std::views::reverse(files)) file.set_former_aside();
    for (auto& file : files) file.take_name();
    if (folder && uninterrupted([&] { return fsync(folder.get()); }) != 0 && errno != EINVAL) {
      fail_system("cannot write the folder of {}", files.front().path_);
    }
  } catch (...) {
    for (auto& file : std::views::reverse(files)) file.withdraw();
    bool restoring = true;
    for (auto& file : files) {
      restoring = restoring && file.restore_former();
      if (const std::string kept = std::exchange(file.former_.path, {}); !kept.empty()) {
        log_warning(
            format_text("the former {} could not be put back; it is now {}", file.path_, kept));
      }
    }
    throw;
  }
}

}  // namespace cuvis_cuda::impl
