#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "base/immovable.hpp"
#include "cube/contents.hpp"
#include "os/file_descriptor.hpp"

namespace cli {

// A folder of frames as numbered ENVI files. It is locked against other recorders.
class Recording : cuvis_cuda::impl::Immovable {
 public:
  // Creates the folder. Throws if it holds an earlier recording, unless `appends` is set.
  Recording(std::filesystem::path folder, bool appends);
  // Removes the folder if this recording created it and it is still empty.
  ~Recording();

  // Writes the whole frame or nothing. Ctrl-C does not interrupt it.
  void add(const Buffer& frame, const std::string& channel);

  uint64_t frames() const { return frames_; }
  uint64_t bytes() const { return bytes_; }
  // The path of a header, counting this recording's frames from 0.
  std::string path_of(uint64_t frame) const;

 private:
  explicit Recording(std::filesystem::path folder);
  void keep_other_recorders_out();

  std::filesystem::path folder_;
  bool is_new_folder_ = false;
  cuvis_cuda::impl::FileDescriptor lock_;
  uint64_t first_number_ = 1;
  uint64_t frames_ = 0;
  uint64_t bytes_ = 0;
};

}  // namespace cli
