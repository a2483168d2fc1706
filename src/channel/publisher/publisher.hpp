#pragma once

#include "channel/publisher/acceptor.hpp"
#include "ipc/registry.hpp"

namespace cuvis_cuda::impl {

// The sending end of a channel, which is the object behind a publisher handle.
class Publisher : Immovable {
 public:
  Publisher(const std::string& name, Device& device,
            const std::shared_ptr<const ImageDescription>& frame,
            const cuvis_cuda_publisher_options_t& options);

  ChannelStatus status() const { return pool_->status(); }
  void wait_for_subscribers(uint32_t count, Deadline deadline) const;
  std::shared_ptr<Buffer> acquire(Deadline deadline) const;
  void publish(const Buffer& slot, const cuvis_cuda_publish_options_t& options) const;
  void publish_from(const void* source, uint64_t size, Deadline deadline,
                    const cuvis_cuda_publish_options_t& options) const;
  void publish_image(const Buffer& image, Deadline deadline,
                     const cuvis_cuda_publish_options_t& options) const;
  // Call it only once. Other threads may still be inside the functions above.
  void close();

 private:
  void publish_copy(const Region& frame, Deadline deadline,
                    const cuvis_cuda_publish_options_t& options) const;

  Device& device_;
  std::unique_ptr<Acceptor> acceptor_;
  std::shared_ptr<Export> export_;
  std::shared_ptr<SlotPool> pool_;
};

}  // namespace cuvis_cuda::impl
