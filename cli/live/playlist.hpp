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
  // One file's data: a converted frame in the cache, or a cube that was just loaded.
  struct Entry {
    Buffer bytes;
    RecordedMetadata recorded;
    size_t index = 0;
    bool is_converted = false;
  };

  // Checks every header. Loads as many files as fit in the cache, and at least one.
  Playlist(std::vector<std::string> paths, const ConversionArguments& conversion, int device,
           std::optional<uint32_t> cache_megabytes);

  // The frames' description, with the header keys that all files share.
  const Description& description() const { return description_; }
  uint64_t frame_size() const { return converter_.result_size(); }
  size_t length() const { return paths_.size(); }
  Entry at(size_t index);
  // Copies or converts the entry into the target.
  void put(const Entry& entry, const Buffer& target) const;

 private:
  void check_headers();
  Entry make_entry(Buffer part, size_t index);

  std::vector<std::string> paths_;
  int device_;
  Description scene_;
  Converter converter_;
  Description description_;
  Description first_part_;
  // One allocation, because an allocation for each frame would be rounded up to megabytes.
  Buffer cache_;
  std::vector<RecordedMetadata> cached_metadata_;
};

}  // namespace cli
