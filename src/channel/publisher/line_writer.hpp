#pragma once

#include <memory>

#include "channel/publisher/line_ring.hpp"
#include "convert/conversion.hpp"
#include "memory/transfer/transfer.hpp"

namespace cuvis_cuda::impl {

// The interface for moving lines into a ring on some device, through a conversion if the channel
// has one. It marks the lines as complete once they are there. One thread at a time may use it, and
// each call is about the ring's next lines.
class LineWriter : Immovable {
 public:
  virtual ~LineWriter() = default;

  // The most lines that the next write may have.
  virtual uint64_t max_lines() const = 0;
  // False while that many lines would overwrite earlier ones that are still on their way.
  virtual bool can_take(uint64_t /*lines*/) const { return true; }
  // The order applies to a source that a GPU can reach.
  virtual void write(Address target, const Region& source, StreamOrder order) = 0;
  // Throws the error that has stopped its work in the background, if any.
  virtual void rethrow_failure() const {}
  virtual void close() {}
};

// `line` is the geometry of a line before the conversion, which may be null.
std::unique_ptr<LineWriter> make_line_writer(std::shared_ptr<LineRing> ring, const Geometry& line,
                                             std::shared_ptr<const Conversion> conversion);

}  // namespace cuvis_cuda::impl
