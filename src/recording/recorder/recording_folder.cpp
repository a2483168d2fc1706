#include "recording/recorder/recording_folder.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include "os/folder.hpp"
#include "os/system_error.hpp"

namespace cuvis_cuda::impl {

RecordingFolder::RecordingFolder(const std::string& path) : path_(absolute_path(path)) {
  std::error_code error;
  is_new_ = std::filesystem::create_directories(path_, error);
  if (error) fail(CUVIS_CUDA_ERROR_SYSTEM, "cannot create {}: {}", path, error.message());
}

// Delegates, so that the destructor removes a new folder if this constructor throws.
RecordingFolder::RecordingFolder(const std::string& path, bool appends) : RecordingFolder(path) {
  keep_other_recorders_out();
  RecordedNumbers found = numbers_in_folder(path_, "");
  forget_scans_without_table(found, path_);
  if (!found.is_empty() && !appends) {
    fail(CUVIS_CUDA_ERROR_IN_USE,
         "{} holds an earlier recording; name another folder, or append to it", path);
  }
  if (!found.frames.empty()) last_frame_ = *found.frames.rbegin();
  if (!found.scans.empty()) last_scan_ = *found.scans.rbegin();
}

RecordingFolder::~RecordingFolder() {
  if (is_new_) rmdir(path_.c_str());
}

// Locks the folder itself, because a lock file would stay behind after a kill. A folder can have
// only shared locks, so this takes one and then looks for another recorder's. The lock covers only
// the first byte, because saves lock another byte.
void RecordingFolder::keep_other_recorders_out() {
  lock_ = FileDescriptor::open(path_, O_RDONLY | O_DIRECTORY);
  if (!lock_ || eaccess(path_.c_str(), W_OK) != 0) fail_system("cannot record into {}", path_);
  struct flock ours{.l_type = F_RDLCK, .l_len = 1};
  struct flock theirs{.l_type = F_WRLCK, .l_len = 1};
  if (fcntl(lock_.get(), F_OFD_SETLK, &ours) == 0 &&
      fcntl(lock_.get(), F_OFD_GETLK, &theirs) == 0 && theirs.l_type != F_UNLCK) {
    is_new_ = false;
    fail(CUVIS_CUDA_ERROR_IN_USE,
         "another process is recording into {}, or another recorder of this one; name another "
         "folder",
         path_);
  }
}

std::string RecordingFolder::new_frame() {
  std::string stem = path_ + "/" + frame_stem(++last_frame_);
  // Saving would replace a cube that another program has put there.
  if (name_is_taken(stem + ".hdr")) {
    fail(CUVIS_CUDA_ERROR_IN_USE, "{}.hdr appeared during the recording, and is left as it is",
         stem);
  }
  return stem;
}

std::string RecordingFolder::new_scan() {
  const auto taken = numbers_in_folder(path_, "").scans;
  do {
    ++last_scan_;
  } while (taken.contains(last_scan_));
  return last_scan();
}

std::string RecordingFolder::last_scan() const {
  return last_scan_ == 0 ? "" : path_ + "/" + scan_stem(last_scan_);
}

void RecordingFolder::flush() const {
  if (retry_on_eintr([&] { return fsync(lock_.get()); }) != 0 && errno != EINVAL) {
    fail_system("cannot write the folder {}", path_);
  }
}

}  // namespace cuvis_cuda::impl
