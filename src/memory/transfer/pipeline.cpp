#include "memory/transfer/pipeline.hpp"

#include <algorithm>

#include "memory/transfer/streaming_copy.hpp"

namespace cuvis_cuda::impl {
namespace {

constexpr uint64_t kHostChunk = kMiB;

// A source writes through the CPU cache, and the GPU reads such lines slowly. So the source fills a
// piece small enough to stay in the cache, and streaming_copy() moves that to the staging area.
void fill_past_cache(const ChunkSource& source, uint64_t offset, std::span<std::byte> chunk) {
  // Below 128 KiB, the size from which malloc would mmap new pages each time.
  struct alignas(64) Piece : std::array<std::byte, 112 * kKiB> {};
  const auto piece = std::make_unique_for_overwrite<Piece>();
  for (size_t done = 0; done < chunk.size(); done += piece->size()) {
    const size_t length = std::min(piece->size(), chunk.size() - done);
    source(offset + done, {piece->data(), length});
    streaming_copy(chunk.subspan(done, length), piece->data());
  }
}

}  // namespace

Uploader::Uploader(Device& device)
    : gpu_(device.gpu()), staging_(gpu_ == nullptr ? nullptr : &staging_of(*gpu_)) {}

Uploader::~Uploader() {
  if (gpu_ == nullptr || finished_) return;
  const ContextGuard guard(gpu_->context_if_started(), std::nothrow);
  driver().cuStreamSynchronize.attempt(stream());
}

void Uploader::write(const Region& target, const std::byte* source) {
  if (gpu_ == nullptr) {
    for_each_chunk(target.size, kHostChunk, [&](uint64_t offset, uint64_t length) {
      std::memcpy(pointer_to(target.start + offset), source + offset, length);
    });
    return;
  }
  const auto copy = [&](uint64_t offset, std::span<std::byte> chunk) {
    streaming_copy(chunk, source + offset);
  };
  staging_->write(target.start, target.size, copy, {});
}

void Uploader::write(const Region& target, const ChunkSource& source, const Progress& progress) {
  if (gpu_ == nullptr) {
    const auto fill = [&](uint64_t offset, uint64_t length) {
      source(offset, {pointer_to(target.start + offset), length});
    };
    for_each_chunk(target.size, kHostChunk, fill, progress);
    return;
  }
  const auto fill = [&](uint64_t offset, std::span<std::byte> chunk) {
    fill_past_cache(source, offset, chunk);
  };
  staging_->write(target.start, target.size, fill, progress);
}

void Uploader::finish() {
  if (gpu_ != nullptr) synchronize(*gpu_, stream());
  finished_ = true;
}

void download_chunks(const Region& source, const ChunkSink& sink, const Progress& progress) {
  if (Gpu* gpu = source.device->gpu()) {
    staging_of(*gpu).read(source.start, source.size, sink, progress);
    return;
  }
  const auto hand_over = [&](uint64_t offset, uint64_t length) {
    sink(offset, {pointer_to(source.start + offset), length});
  };
  for_each_chunk(source.size, kHostChunk, hand_over, progress);
}

}  // namespace cuvis_cuda::impl
