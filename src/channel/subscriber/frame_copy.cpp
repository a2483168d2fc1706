#include "channel/subscriber/frame_copy.hpp"

#include "channel/subscriber/copy_on_write.hpp"
#include "channel/subscriber/subscription.hpp"
#include "memory/transfer/transfer.hpp"
#include "memory/wrap.hpp"

namespace cuvis_cuda::impl {
namespace {

// Returns null unless the buffer is the whole cube of a received frame.
CopyOnWriteCache* mapping_cache_of(const Buffer& frame) {
  const auto received = Subscription::find(frame);
  return received && received->reader.is_whole_cube(received->hold, frame)
             ? received->reader.mapping_cache()
             : nullptr;
}

// The owner of a copy-on-write copy. Its unwritten pages still show the frame, so it keeps the
// frame alive, which in turn keeps the subscription's cache alive.
class LazyCopy : Immovable {
 public:
  LazyCopy(const Buffer& frame, const FileDescriptor& memory)
      : frame_(frame.parts().storage), cache_(mapping_cache_of(frame)) {
    const uint64_t offset = frame.parts().offset;
    if (cache_ != nullptr) mapping_ = cache_->take(offset);
    if (!mapping_)
      mapping_ = std::make_unique<CopyOnWriteMapping>(memory, frame.storage().range().size, offset,
                                                      frame.size());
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

// Returns null if the memory cannot be mapped again, for example because the import has closed its
// file descriptor.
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
