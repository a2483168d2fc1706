#include "channel/subscriber/frame_copy.hpp"

#include "channel/subscriber/copy_on_write.hpp"
#include "channel/subscriber/subscription.hpp"
#include "memory/transfer/transfer.hpp"
#include "memory/wrap.hpp"

namespace cuvis_cuda::impl {
namespace {

// Owns the memory of a copy-on-write copy. Its unwritten pages are the frame's, so it keeps the
// frame, and with that the subscriber's cache.
class LazyCopy : Immovable {
 public:
  LazyCopy(const Buffer& frame, const FileDescriptor& memory)
      : frame_(frame.parts().storage), cache_(Subscription::mapping_cache_of(frame)) {
    const uint64_t offset = frame.parts().offset;
    if (cache_ != nullptr) mapping_ = cache_->take(offset);
    if (!mapping_) mapping_ = std::make_unique<CopyOnWriteMapping>(memory, offset, frame.size());
  }
  ~LazyCopy() {
    try {
      if (cache_ != nullptr) cache_->keep_if_unwritten(std::move(mapping_));
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next frame maps anew
    }
  }

  Address start() const { return address_of(mapping_->data()); }

 private:
  std::shared_ptr<Storage> frame_;
  CopyOnWriteCache* cache_;
  std::unique_ptr<CopyOnWriteMapping> mapping_;
};

// Null if the memory cannot be mapped again, as when its import has given its file descriptor up.
std::shared_ptr<Buffer> copy_lazily(const Buffer& frame) {
  if (frame.device().gpu() != nullptr || !frame.storage().traits().write_protected) return nullptr;
  const auto& memory = frame.storage().share().handle.file;
  if (!memory) return nullptr;
  const auto pages = std::make_shared<LazyCopy>(frame, *memory);
  return wrap_private({&frame.device(), pages->start(), frame.size()}, pages);
}

std::shared_ptr<Buffer> copy_now(const Buffer& frame, CUstream stream) {
  auto target = allocate_buffer(frame.device(), frame.size(), CUVIS_CUDA_IPC_BACKEND_AUTO);
  copy(target->whole(), frame.whole(), {.stream = stream, .must_finish = false});
  return target;
}

}  // namespace

std::shared_ptr<Buffer> copy_frame(const Buffer& frame, CUstream stream) {
  auto bytes = copy_lazily(frame);
  if (!bytes) bytes = copy_now(frame, stream);
  Buffer::Parts parts = bytes->parts();
  parts.description = frame.parts().description;
  return make_buffer(std::move(parts));
}

}  // namespace cuvis_cuda::impl
