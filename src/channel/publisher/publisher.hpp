#pragma once

#include "channel/publisher/acceptor.hpp"
#include "channel/publisher/sender.hpp"
#include "ipc/registry.hpp"

namespace cuvis_cuda::impl {

class Conversion;

// The sending end of a channel, which is the object behind a publisher handle.
class Publisher : Immovable {
 public:
  using Options = cuvis_cuda_publish_options_t;

  // `format` describes what is published. `conversion` stands for the handle in the options.
  Publisher(const std::string& name, Device& device, const FrameFormat& format,
            const cuvis_cuda_publisher_options_t& options,
            std::shared_ptr<const Conversion> conversion = nullptr);

  ChannelStatus status() const { return channel_->status(); }
  // The format of what subscribers receive.
  const FrameFormat& format() const { return channel_->format(); }
  void wait_for_subscribers(uint32_t count, Deadline deadline) const;
  std::shared_ptr<Buffer> acquire(Deadline deadline) const { return sender_->acquire(deadline); }
  void publish(const Buffer& slot, const Options& options) const;
  void publish_from(const void* source, uint64_t size, Deadline deadline,
                    const Options& options) const;
  // The images may come in any order. A single image has the key kCubeKey.
  void publish_images(std::vector<KeyedImage> images, Deadline deadline,
                      const Options& options) const;
  // Call it only once. Other threads may still be inside the functions above.
  void close();

 private:
  std::unique_ptr<Acceptor> acceptor_;
  std::shared_ptr<Export> export_;
  std::unique_ptr<Sender> sender_;
  std::shared_ptr<ChannelState> channel_;
};

}  // namespace cuvis_cuda::impl
