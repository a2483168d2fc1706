#pragma once

#include "memory/buffer.hpp"
#include "memory/transfer/staging.hpp"

namespace cuvis_cuda::impl {

// A multi-threaded upload to a device. On a GPU, the writes and any kernels launched on stream()
// between them run in order, while later chunks are still being read. The destructor waits for them
// if finish() has not.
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

// Downloads a region, passing it to the sink in chunks from many threads. The caller must first
// wait for any stream that writes the region.
void download_chunks(const Region& source, const ChunkSink& sink, const Progress& progress = {});

}  // namespace cuvis_cuda::impl
