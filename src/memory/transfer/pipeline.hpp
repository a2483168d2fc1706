#pragma once

#include "memory/buffer.hpp"
#include "memory/transfer/staging.hpp"

namespace cuvis_cuda::impl {

// Feeds a device from many threads. On a GPU the writes, and any kernels launched on stream()
// between them, run in order while later chunks are being read; none outlives the object.
class Uploader : Immovable {
 public:
  explicit Uploader(Device& device);
  ~Uploader();

  // Null on the host device.
  CUstream stream() const { return staging_ == nullptr ? nullptr : staging_->stream(); }

  void write(const Region& target, const std::byte* source);
  void write(const Region& target, const ChunkSource& source, const Progress& progress);
  void finish();

 private:
  Gpu* gpu_;
  Staging* staging_;
  bool finished_ = false;
};

// Hands a region to the sink in chunks, from many threads. It does not wait for any stream.
void drain(const Region& source, const ChunkSink& sink, const Progress& progress = {});

}  // namespace cuvis_cuda::impl
