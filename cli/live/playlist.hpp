#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "conversion/converter.hpp"
#include "live/frame_keys.hpp"

namespace cli {

// The files that `publish` sends as frames. The first few are cached on the device, converted.
// Each of the others is loaded again whenever its turn comes.
class Playlist {
 public:
  // Checks every header. Loads as many files as fit in the cache, and at least one.
  Playlist(std::vector<std::string> paths, const ConversionArguments& conversion, int device,
           std::optional<uint32_t> cache_megabytes);

  // The frames' description, with the header keys that all files share.
  const Description& description() const { return description_; }
  uint64_t frame_size() const { return sizes_of(description_.geometry).total; }
  size_t length() const { return paths_.size(); }
  // Writes a file's frame to a slot, and returns what was recorded with it.
  RecordedMetadata put(size_t index, const Buffer& slot);

 private:
  void check_headers();
  RecordedMetadata load(size_t index, const Buffer& target, bool shows_progress);

  std::vector<std::string> paths_;
  Description scene_;
  Converter converter_;
  Description description_;
  // One allocation, because an allocation for each frame would be rounded up to megabytes.
  Buffer cache_;
  std::vector<RecordedMetadata> cached_metadata_;
};

}  // namespace cli
