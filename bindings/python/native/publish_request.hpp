#pragma once

#include <vector>

#include "interpreter.hpp"

namespace cuvis_cuda::python {

// The arguments of Publisher.publish that do not depend on the kind of data. Only a thread with the
// GIL may copy or destroy it.
class PublishRequest {
 public:
  // `timestamp_ns` is None, a number, or a sequence with a number for each line.
  PublishRequest(nb::handle timestamp_ns, nb::bytes user_data, Metadata metadata, nb::handle missed,
                 Seconds timeout);

  // The options for a block of `lines`, or for a frame if that is nullopt. They point into this
  // object.
  PublishOptions options_for(std::optional<uint64_t> lines) const;
  Seconds timeout() const { return timeout_; }

 private:
  std::optional<uint64_t> timestamp_;
  std::optional<std::vector<uint64_t>> line_timestamps_;
  nb::bytes user_data_;
  Metadata metadata_;
  uint64_t missed_;
  Seconds timeout_;
};

}  // namespace cuvis_cuda::python
