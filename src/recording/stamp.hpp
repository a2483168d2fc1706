#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace cuvis_cuda::impl {

// What a recording keeps of a frame or a line beside its pixels. It is empty for a file that no
// recorder wrote.
struct Stamp {
  uint64_t sequence = 0;
  uint64_t missed = 0;
  // Of a line: how often the publisher or the recorder changed before it in its scan.
  uint64_t restarts = 0;
  std::optional<uint64_t> timestamp_ns;
  // When it was published. This is Unix time, since monotonic time means nothing after a reboot.
  std::optional<uint64_t> published_ns;
  std::string user_data;
};

}  // namespace cuvis_cuda::impl
