#include "channel/publisher/line_sender.hpp"

#include "base/log.hpp"
#include "image/header_keys.hpp"
#include "image/image.hpp"
#include "image/target_check.hpp"

namespace cuvis_cuda::impl {

LineSender::LineSender(const ChannelSetup& setup, FrameFormat::Description line,
                       std::shared_ptr<const Conversion> conversion)
    : ring_(std::make_shared<LineRing>(setup)),
      line_(std::move(line)),
      line_bytes_(line_->geometry().bytes()),
      writer_(make_line_writer(ring_, line_->geometry(), std::move(conversion))) {}

// Where a line goes in the ring is known only when it is published, so this is memory of its own.
std::shared_ptr<Buffer> LineSender::acquire(Deadline /*deadline*/) {
  ring_->require_open();
  return allocate_image(ring_->device(), CUVIS_CUDA_IPC_BACKEND_AUTO, line_);
}

void LineSender::publish(const Buffer& slot, const Options& options) {
  require_like_lines(slot);
  Options copying = options;
  copying.flags = (options.flags & CUVIS_CUDA_PUBLISH_TIMESTAMP_SET) | CUVIS_CUDA_PUBLISH_ASYNC;
  publish_block(slot.whole(), kNever, copying);
  slot.storage().fence_stream(static_cast<CUstream>(options.stream));
}

void LineSender::publish_from(const void* source, uint64_t size, Deadline deadline,
                              const Options& options) {
  if (size == 0 || size % line_bytes_ != 0) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "a line of channel \"{}\" has {} bytes ({}), and {} are not one or more whole lines",
         ring_->name(), grouped(line_bytes_), line_->geometry().summary(), grouped(size));
  }
  publish_block(region_of(source, size), deadline, options);
}

void LineSender::publish_images(std::span<const KeyedImage> images, Deadline deadline,
                                const Options& options) {
  const Buffer& image = *images.front().image;
  require_like_lines(image);
  publish_block(image.whole(), deadline, options);
}

void LineSender::require_like_lines(const Buffer& image) const {
  const ImageDescription& given = description_of(image);
  Geometry wanted = line_->geometry();
  wanted.height = given.geometry().height;
  if (given.geometry() != wanted) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "the lines of channel \"{}\" are {} {}, and the image is {} {}",
         ring_->name(), line_->geometry().summary(), layout_name(wanted.layout),
         given.geometry().summary(), layout_name(given.geometry().layout));
  }
  require_fits_channel(given, *line_);
  if (const std::string* no_data = given.find(kNoDataKey);
      no_data != nullptr && line_->find(kNoDataKey) == nullptr) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "the image has the {} {:.40}, and line channel \"{}\" has none, so subscribers would take "
         "it for data; create the channel with that key",
         kNoDataKey, *no_data, ring_->name());
  }
}

void LineSender::publish_block(const Region& pixels, Deadline deadline, const Options& options) {
  if (options.metadata_count != 0) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "the lines of channel \"{}\" carry no keys of their own, since a window has one "
         "description; send user data instead",
         ring_->name());
  }
  uint64_t done = 0;
  Block block{pixels, pixels.size / line_bytes_, options,
              options.lines_done == nullptr ? done : *options.lines_done, deadline};
  if (block.done > block.lines) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "lines_done is {}, and the block has {} lines",
         grouped(block.done), grouped(block.lines));
  }
  if (options.stream != nullptr)
    ring_->control_block().check_stream(static_cast<CUstream>(options.stream));
  std::unique_lock lock(publishing_, std::defer_lock);
  if (!poll_for_room(*ring_, deadline, [&] { return lock.try_lock(); }))
    fail_as_full(block, "another thread is publishing");

  // A timeout must change nothing, unless the caller can tell how far the block got.
  const bool is_all_or_nothing =
      deadline != kNever && options.lines_done == nullptr && !ring_->is_live();
  while (block.done < block.lines) {
    await_room(block, is_all_or_nothing);
    if (positions_.empty()) {
      ring_->drop(block.lines - block.done + (block.done == 0 ? options.missed : 0));
      block.done = block.lines;
    }
    write_found_lines(block);
  }
}

// In a live channel it may find no room, if subscribers hold very many scattered lines.
void LineSender::await_room(const Block& block, bool for_all_lines) {
  const uint64_t left = block.lines - block.done;
  const auto has_room = [&] {
    const bool awaits_gpu = ring_->has_incomplete_frames();
    ring_->find_room(for_all_lines ? left : std::min(left, writer_->max_lines()), positions_);
    if (positions_.size() >= (for_all_lines ? left : 1)) return true;
    writer_->rethrow_failure();
    if (const uint64_t most = ring_->largest_block(); for_all_lines && left > most) {
      fail(CUVIS_CUDA_ERROR_LIMIT,
           "channel \"{}\" can promise room for {} lines at once, and the block has {}; publish it "
           "without a timeout or in parts, or create the channel with more slots",
           ring_->name(), grouped(most), grouped(left));
    }
    return ring_->is_live() && !awaits_gpu;
  };
  if (!poll_for_room(*ring_, block.deadline, has_room)) {
    fail_as_full(block,
                 "its slots have lines that subscribers hold or have yet to receive, or that the "
                 "GPU has yet to complete");
  }
}

void LineSender::write_found_lines(Block& block) {
  const StreamOrder order{static_cast<CUstream>(block.options.stream),
                          (block.options.flags & CUVIS_CUDA_PUBLISH_ASYNC) == 0};
  const uint64_t stride = ring_->layout().stride;
  for (std::span<const uint64_t> left = positions_; !left.empty();) {
    const Address target = ring_->address_at(left.front());
    const uint64_t most = std::min<uint64_t>(left.size(), writer_->max_lines());
    uint64_t lines = 1;
    while (lines < most && ring_->address_at(left[lines]) == target + lines * stride) ++lines;
    if (!poll_for_room(*ring_, block.deadline, [&] { return writer_->can_take(lines); })) {
      fail_as_full(block, "the GPU has yet to complete the earlier lines");
    }
    Region source = block.pixels;
    source.start += block.done * line_bytes_;
    source.size = lines * line_bytes_;
    writer_->write(target, source, order);
    ring_->commit(left.first(lines), block.options, block.done);
    block.done += lines;
    left = left.subspan(lines);
    if (block.options.lines_done == nullptr) block.deadline = kNever;
  }
}

void LineSender::fail_as_full(const Block& block, const char* cause) const {
  fail(CUVIS_CUDA_ERROR_TIMEOUT, "channel \"{}\" has no room for {} more of its lines: {}",
       ring_->name(), grouped(block.lines - block.done), cause);
}

std::string LineSender::failure() const try {
  writer_->rethrow_failure();
  return {};
} catch (const std::exception& error) {
  return error.what();
}

void LineSender::close() {
  if (has_failed()) {
    log_warning(
        format_text("channel \"{}\" has lost its last lines: {}", ring_->name(), failure()));
  }
  const std::lock_guard lock(publishing_);
  writer_->close();
  ring_->fence_contexts();
}

}  // namespace cuvis_cuda::impl
