#pragma once

#include "channel/publisher/sender.hpp"
#include "channel/publisher/slot_pool.hpp"

namespace cuvis_cuda::impl {

// The Sender of a channel of frames, each of which is one image or a whole measurement.
class FrameSender : public Sender {
 public:
  explicit FrameSender(const ChannelSetup& setup) : pool_(std::make_shared<SlotPool>(setup)) {}

  std::shared_ptr<ChannelState> state() const override { return pool_; }
  std::shared_ptr<Buffer> acquire(Deadline deadline) override;
  void publish(const Buffer& slot, const Options& options) override;
  void publish_from(const void* source, uint64_t size, Deadline deadline,
                    const Options& options) override;
  void publish_images(std::span<const KeyedImage> images, Deadline deadline,
                      const Options& options) override;

 private:
  std::string keys_for(const Options& options, std::span<const KeyedImage> sources);
  void publish_copy(std::span<const Region> images, std::string_view keys, Deadline deadline,
                    const Options& options);

  std::shared_ptr<SlotPool> pool_;
  std::atomic<bool> has_warned_of_keys_ = false;
};

}  // namespace cuvis_cuda::impl
