#pragma once

#include <memory>
#include <span>
#include <vector>

#include "channel/protocol/frame_format.hpp"
#include "os/small_objects.hpp"

// Both ends of a channel lend out slots as ordinary buffers. A loan is the deleter of such a
// buffer's Storage, and so runs when the last handle, slice, export or lease of it is gone. It must
// keep the Storage's owner alive until it runs and then drop that reference, since weak pointers
// can keep the deleter itself alive for longer.
namespace cuvis_cuda::impl {

template <class Loan>
std::shared_ptr<Storage> lend(Storage* storage, Loan loan) {
  return {storage, std::move(loan), std::pmr::polymorphic_allocator<>(small_objects())};
}

// As make_buffer(), but without a heap allocation.
inline std::shared_ptr<Buffer> make_slot_buffer(Buffer::Parts&& parts) {
  return std::allocate_shared<Buffer>(std::pmr::polymorphic_allocator<>(small_objects()),
                                      std::move(parts));
}

// Returns null unless the buffer, or the one that it is a slice of, has a loan of this type.
template <class Loan>
const Loan* loan_of(const Buffer& buffer) {
  return std::get_deleter<Loan>(buffer.parts().storage);
}

// Returns the images of the slot at `offset`, which share the loan of `lent`. `descriptions` has
// one for each image, or is empty for the format's own.
inline std::vector<KeyedImage> images_in_slot(
    const Buffer& lent, uint64_t offset, const FrameFormat& format,
    std::span<const FrameFormat::Description> descriptions = {}) {
  std::vector<KeyedImage> images;
  for (const FrameFormat::Image& image : format.images()) {
    const auto& description =
        descriptions.empty() ? image.description : descriptions[images.size()];
    images.push_back({image.key, make_buffer({lent.parts().storage, offset + image.offset,
                                              description->geometry().bytes(),
                                              lent.parts().read_only, description})});
  }
  return images;
}

}  // namespace cuvis_cuda::impl
