#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "conversion/converter.hpp"
#include "live/frame_notes.hpp"

namespace cli {

// Files that make the frames of one channel. The first few stay on the device, converted, and each
// of the others is loaded whenever its turn comes.
class Playlist {
 public:
  struct Entry {
    Buffer bytes;
    Stamp stamp;
    size_t index = 0;
    bool is_converted = false;
  };

  // Checks every header. Loads as many files as fit in the cache, and at least one.
  Playlist(std::vector<std::string> paths, const Request& request, int device,
           std::optional<uint64_t> cache_bytes);

  // What is true of every file's frame.
  const Description& description() const { return description_; }
  uint64_t frame_size() const { return converter_.result_size(); }
  size_t length() const { return paths_.size(); }
  Entry at(size_t index);
  // Writes the entry's frame.
  void put(const Entry& entry, const Buffer& target) const;

 private:
  void check_headers();
  Entry loaded(Buffer part, size_t index);

  std::vector<std::string> paths_;
  int device_;
  Description scene_;
  Converter converter_;
  Description description_;
  Description first_part_;
  // One allocation, since each would be rounded up to megabytes.
  Buffer cache_;
  std::vector<Stamp> cached_stamps_;
};

}  // namespace cli
