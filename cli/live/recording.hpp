#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "cube/contents.hpp"

namespace cli {

// A folder that takes frames as numbered ENVI files, from one recorder at a time.
class Recording {
 public:
  // Creates the folder. One that holds an earlier recording is refused, unless this one appends.
  Recording(std::filesystem::path folder, bool appends);
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  // Removes a folder that it created and did not use.
  ~Recording();

  // Writes the whole frame or nothing, and is not interrupted.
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
  int lock_ = -1;
  uint64_t first_number_ = 1;
  uint64_t frames_ = 0;
  uint64_t bytes_ = 0;
};

}  // namespace cli
