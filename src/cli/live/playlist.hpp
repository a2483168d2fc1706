#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cube/contents.hpp"
#include "live/frame_notes.hpp"

namespace cli {

// Files that make the frames of one channel. The first few stay on the device, and each of the
// others is loaded whenever its turn comes.
class Playlist {
 public:
  struct Entry {
    Buffer bytes;
    Stamp stamp;
  };

  // Loads as many files as fit in the cache, and at least one. Of the rest it checks the headers.
  Playlist(std::vector<std::string> paths, int device, std::optional<uint64_t> cache_bytes);

  // The first file's.
  const Description& description() const { return description_; }
  uint64_t frame_size() const { return frame_size_; }
  size_t length() const { return paths_.size(); }
  Entry at(size_t index);

 private:
  void keep(const Entry& entry);
  Entry checked(Buffer cube, const std::string& path);
  Entry load(const std::string& path);

  std::vector<std::string> paths_;
  int device_;
  Description description_;
  uint64_t frame_size_ = 0;
  // One allocation, since each would be rounded up to megabytes.
  Buffer cache_;
  std::vector<Stamp> cached_stamps_;
  bool has_noted_other_keys_ = false;
};

}  // namespace cli
