#include "channel/publisher/frame_sender.hpp"

#include "base/log.hpp"
#include "channel/protocol/frame_keys.hpp"
#include "image/image.hpp"
#include "image/target_check.hpp"
#include "memory/transfer/transfer.hpp"

namespace cuvis_cuda::impl {

std::shared_ptr<Buffer> FrameSender::acquire(Deadline deadline) {
  std::shared_ptr<Buffer> slot;
  if (!poll_for_room(*pool_, deadline, [&] { return (slot = pool_->try_acquire()) != nullptr; })) {
    fail(CUVIS_CUDA_ERROR_TIMEOUT, "channel \"{}\" has no free slot: {}", pool_->name(),
         pool_->explain_shortage());
  }
  return slot;
}

std::string FrameSender::keys_for(const Options& options, std::span<const KeyedImage> sources) {
  if (options.line_timestamps_ns != nullptr || options.lines_done != nullptr) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "channel \"{}\" has frames, and only a block of lines has a timestamp for each line or is "
         "published in parts",
         pool_->name());
  }
  if (options.metadata_count == 0 && sources.empty()) return {};
  auto [bytes, left_out] = encode_frame_keys(pool_->format(), options, sources);
  if (!left_out.empty() && !has_warned_of_keys_.exchange(true)) {
    log_warning(
        format_text("a frame of channel \"{}\" has no room for its image's key \"{:.80}\"; create "
                    "the channel with the keys that do not change",
                    pool_->name(), left_out));
  }
  return std::move(bytes);
}

void FrameSender::publish(const Buffer& slot, const Options& options) {
  const bool is_complete =
      (options.flags & CUVIS_CUDA_PUBLISH_COMPLETE) != 0 || pool_->device().gpu() == nullptr;
  if (!is_complete) pool_->control_block().check_stream(static_cast<CUstream>(options.stream));
  pool_->publish(slot, options, keys_for(options, {}), is_complete);
}

void FrameSender::publish_from(const void* source, uint64_t size, Deadline deadline,
                               const Options& options) {
  const Geometry& geometry = pool_->format().cube()->geometry();
  if (size != geometry.bytes()) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "a frame of channel \"{}\" has {} bytes ({}), not {}",
         pool_->name(), grouped(geometry.bytes()), geometry.summary(), grouped(size));
  }
  const Region frame = region_of(source, size);
  publish_copy({&frame, 1}, keys_for(options, {}), deadline, options);
}

void FrameSender::publish_images(std::span<const KeyedImage> images, Deadline deadline,
                                 const Options& options) {
  std::vector<Region> regions;
  for (const FrameFormat::Image& planned : pool_->format().images()) {
    const Buffer& image = *images[regions.size()].image;
    const Geometry& wanted = planned.description->geometry();
    if (const Geometry& given = description_of(image).geometry(); given != wanted) {
      fail(CUVIS_CUDA_ERROR_ARGUMENT, "the {} of channel \"{}\" are {} {}, and the image is {} {}",
           images.size() == 1 ? "frames" : format_text("\"{}\" images", planned.key), pool_->name(),
           wanted.summary(), layout_name(wanted.layout), given.summary(),
           layout_name(given.layout));
    }
    require_fits_channel(description_of(image), *planned.description);
    regions.push_back(image.whole());
  }
  publish_copy(regions, keys_for(options, images), deadline, options);
}

void FrameSender::publish_copy(std::span<const Region> images, std::string_view keys,
                               Deadline deadline, const Options& options) {
  const StreamOrder order{
      static_cast<CUstream>(options.stream),
      (options.flags & CUVIS_CUDA_PUBLISH_ASYNC) == 0 || pool_->device().gpu() == nullptr};
  pool_->control_block().check_stream(order.stream);
  const auto slot = acquire(deadline);
  try {
    for (size_t image = 0; image < images.size(); ++image) {
      const Address start = slot->start() + pool_->format().images()[image].offset;
      copy({&slot->device(), start, images[image].size}, images[image], order);
    }
    pool_->publish(*slot, options, keys, order.must_finish);
  } catch (...) {
    slot->fence_contexts();  // a copy may be under way
    throw;
  }
}

}  // namespace cuvis_cuda::impl
