#include "channel/publisher/publisher.hpp"

#include "channel/protocol/waiting.hpp"
#include "channel/publisher/exit_notice.hpp"
#include "image/image.hpp"
#include "ipc/description_wire.hpp"
#include "ipc/exporter.hpp"
#include "memory/transfer/transfer.hpp"

namespace cuvis_cuda::impl {
namespace {

// Enough for four subscribers.
constexpr uint32_t kDefaultSlots = kPublisherSlots + 4 * kMinQuota;
constexpr unsigned kPollsPerContextCheck = 1024;

uint32_t slots_in(const cuvis_cuda_publisher_options_t& options) {
  if (options.slots == 0) return kDefaultSlots;
  if (options.slots < kMinSlots || options.slots > kMaxSlots) {
    fail(options.slots > kMaxSlots ? CUVIS_CUDA_ERROR_LIMIT : CUVIS_CUDA_ERROR_ARGUMENT,
         "a channel has {} to {} slots, not {}", kMinSlots, kMaxSlots, grouped(options.slots));
  }
  return options.slots;
}

std::shared_ptr<Buffer> allocate_slots(Device& device, const ImageDescription& frame,
                                       uint32_t slots, int backend) try {
  // AUTO would give private host memory, which the export would then have to copy.
  if (device.gpu() == nullptr && backend == CUVIS_CUDA_IPC_BACKEND_AUTO) {
    backend = CUVIS_CUDA_IPC_BACKEND_HOST;
  }
  return allocate_buffer(device, Slots::bytes_for(frame, slots), backend);
} catch (const Error& error) {
  fail(error.kind(), "cannot allocate {} slots of {}: {}", slots, frame.geometry().summary(),
       error.what());
}

void check_options(const cuvis_cuda_publish_options_t& options, uint32_t known_flags) {
  require_known_flags(options.flags, known_flags | CUVIS_CUDA_PUBLISH_TIMESTAMP_SET);
  if (options.user_size > CUVIS_CUDA_FRAME_MAX_USER_DATA) {
    fail(CUVIS_CUDA_ERROR_LIMIT, "a frame carries up to {} bytes of user data, not {}",
         static_cast<int>(CUVIS_CUDA_FRAME_MAX_USER_DATA), grouped(options.user_size));
  }
  if (options.user_size > 0 && options.user_data == nullptr) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "user_size is {}, and user_data is NULL", options.user_size);
  }
}

}  // namespace

Publisher::Publisher(const std::string& name, Device& device,
                     const std::shared_ptr<const ImageDescription>& frame,
                     const cuvis_cuda_publisher_options_t& options)
    : device_(device) {
  const uint32_t slots = slots_in(options);
  acceptor_ = std::make_unique<Acceptor>(name);
  const auto memory = allocate_slots(device, *frame, slots, options.backend);
  export_ = export_buffer(memory, CUVIS_CUDA_IPC_BACKEND_AUTO, encode(frame.get()));
  pool_ = std::make_shared<SlotPool>(name, *memory, frame, slots);
  give_notice_at_exit({pool_, &pool_->control_block()});
  acceptor_->start(pool_, export_->terms.descriptor);
}

void Publisher::wait_for_subscribers(uint32_t count, Deadline deadline) const {
  const uint32_t slots = pool_->control_block().slots();
  const uint32_t max_subscribers =
      std::min<uint32_t>(CUVIS_CUDA_CHANNEL_MAX_SUBSCRIBERS, (slots - kPublisherSlots) / kMinQuota);
  if (count > max_subscribers) {
    fail(CUVIS_CUDA_ERROR_LIMIT,
         "channel \"{}\" has {} slots and takes at most {} subscribers, so {} would never come",
         pool_->name(), slots, max_subscribers, grouped(count));
  }
  for (Backoff backoff;;) {
    pool_->require_open();
    const uint32_t attaching = pool_->attaching();
    const uint32_t attached = status().subscribers;
    if (count == 0 ? attaching == 0 : attached >= count) return;
    if (!backoff.pause(deadline)) {
      fail(CUVIS_CUDA_ERROR_TIMEOUT,
           "channel \"{}\" has {} of the {} subscribers that it waits for", pool_->name(), attached,
           count == 0 ? attached + attaching : count);
    }
  }
}

// Polls, since a subscriber does not wake the publisher when it frees a frame. A publisher that has
// to wait has frames queued for its subscribers, so noticing a free slot late does not stall them.
std::shared_ptr<Buffer> Publisher::acquire(Deadline deadline) const {
  Backoff backoff;
  for (unsigned polls = 1;; ++polls) {
    if (auto slot = pool_->try_acquire()) return slot;
    if (!backoff.pause(deadline)) {
      fail(CUVIS_CUDA_ERROR_TIMEOUT, "channel \"{}\" has no free slot: {}", pool_->name(),
           pool_->explain_shortage());
    }
    // After a kernel fault, no frame ever completes. Any driver call reports the fault, so make one
    // now and then.
    if (polls % kPollsPerContextCheck == 0 && pool_->has_incomplete_frames()) device_.free_memory();
  }
}

void Publisher::publish(const Buffer& slot, const cuvis_cuda_publish_options_t& options) const {
  check_options(options, CUVIS_CUDA_PUBLISH_COMPLETE);
  const bool is_complete =
      (options.flags & CUVIS_CUDA_PUBLISH_COMPLETE) != 0 || device_.gpu() == nullptr;
  if (!is_complete) pool_->control_block().check_stream(static_cast<CUstream>(options.stream));
  pool_->publish(slot, options, is_complete);
}

void Publisher::publish_from(const void* source, uint64_t size, Deadline deadline,
                             const cuvis_cuda_publish_options_t& options) const {
  const Geometry& geometry = pool_->frame().geometry();
  if (size != geometry.bytes()) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "a frame of channel \"{}\" has {} bytes ({}), not {}",
         pool_->name(), grouped(geometry.bytes()), geometry.summary(), grouped(size));
  }
  publish_copy(region_of(source, size), deadline, options);
}

void Publisher::publish_image(const Buffer& image, Deadline deadline,
                              const cuvis_cuda_publish_options_t& options) const {
  pool_->require_like_frames(description_of(image));
  publish_copy(image.whole(), deadline, options);
}

void Publisher::publish_copy(const Region& frame, Deadline deadline,
                             const cuvis_cuda_publish_options_t& options) const {
  check_options(options, CUVIS_CUDA_PUBLISH_ASYNC);
  const StreamOrder order{
      static_cast<CUstream>(options.stream),
      (options.flags & CUVIS_CUDA_PUBLISH_ASYNC) == 0 || device_.gpu() == nullptr};
  pool_->control_block().check_stream(order.stream);
  const auto slot = acquire(deadline);
  try {
    copy(slot->whole(), frame, order);
    pool_->publish(*slot, options, order.must_finish);
  } catch (...) {
    slot->fence_contexts();  // the copy may be under way
    throw;
  }
}

void Publisher::close() {
  pool_->stop_publishing();
  acceptor_->stop();
  // Wait for the GPU, or a program that publishes and then exits would lose its last frames.
  const Deadline deadline = Clock::now() + kMaxWaitForLastFrames;
  for (Backoff backoff; pool_->has_incomplete_frames() && backoff.pause(deadline);) {
  }
  export_->fence_contexts();
  pool_->close();
  acceptor_.reset();
  export_.reset();
}

}  // namespace cuvis_cuda::impl
