#include "live/recording.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "cuvis_cuda/measurement.hpp"
#include "live/frame_keys.hpp"

namespace cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPrefix = "frame-";

// 0 if the folder holds no frame.
uint64_t last_number_in(const fs::path& folder) {
  uint64_t last = 0;
  for (const auto& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with(kPrefix)) continue;
    uint32_t number = 0;
    std::from_chars(name.data() + kPrefix.size(), name.data() + name.size(), number);
    last = std::max<uint64_t>(last, number);
  }
  return last;
}

}  // namespace

Recording::Recording(fs::path folder) : folder_(std::move(folder)) {
  std::error_code error;
  is_new_folder_ = fs::create_directories(folder_, error);
  if (error)
    throw Failure("system", format_text("cannot create {}: {}", folder_.string(), error.message()));
}

// Delegates, so that the destructor removes a new folder if this constructor throws.
Recording::Recording(fs::path folder, bool appends) : Recording(std::move(folder)) {
  keep_other_recorders_out();
  first_number_ = last_number_in(folder_) + 1;
  if (first_number_ > 1 && !appends) {
    throw Failure(
        "in_use",
        format_text("{} holds an earlier recording; name another folder, or pass --append",
                    folder_.string()));
  }
}

Recording::~Recording() {
  if (is_new_folder_) rmdir(folder_.c_str());
}

// Locks the folder itself, because a lock file would stay behind after a kill. A folder can have
// only shared locks, so this takes one and then looks for another process's. The lock covers only
// the first byte, because the library's saves lock another byte.
void Recording::keep_other_recorders_out() {
  lock_ = cuvis_cuda::impl::FileDescriptor::from(
      [&] { return open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC); });
  if (!lock_ || eaccess(folder_.c_str(), W_OK) != 0) {
    fail_system("cannot record into {}", folder_.string());
  }
  struct flock ours{.l_type = F_RDLCK, .l_len = 1};
  struct flock theirs{.l_type = F_WRLCK, .l_len = 1};
  if (fcntl(lock_.get(), F_OFD_SETLK, &ours) == 0 &&
      fcntl(lock_.get(), F_OFD_GETLK, &theirs) == 0 && theirs.l_type != F_UNLCK) {
    is_new_folder_ = false;
    throw Failure("in_use", format_text("another process is recording into {}; name another folder",
                                        folder_.string()));
  }
}

void Recording::add(const Buffer& frame, const std::string& channel) {
  const std::string path = path_of(frames_);
  // Saving would replace a cube that another program has put there.
  if (fs::exists(fs::symlink_status(path))) {
    throw Failure("in_use",
                  format_text("{} appeared during the recording, and is left as it is", path));
  }
  const auto measurement = cuvis_cuda::Measurement::create();
  measurement.put("cube",
                  frame.as_image(with_frame_keys(frame.description(), channel, frame_info(frame))));
  measurement.save(path);
  ++frames_;
  bytes_ += frame.size();
}

std::string Recording::path_of(uint64_t frame) const {
  return folder_ / format_text("{}{:08}.hdr", kPrefix, first_number_ + frame);
}

}  // namespace cli
