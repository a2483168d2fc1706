#pragma once

#include <memory>
#include <vector>

#include "memory/buffer.hpp"
#include "os/small_objects.hpp"

namespace cuvis_cuda::impl {

// A channel's frame memory as one process maps it. It lends out each slot as an ordinary image
// buffer.
class Slots {
 public:
  static uint64_t bytes_for(const ImageDescription& frame, uint32_t count);

  Slots(Buffer::Parts memory, std::shared_ptr<const ImageDescription> frame, uint32_t count);

  const ImageDescription& frame() const { return *first_.description; }
  uint64_t frame_bytes() const { return first_.size; }

  // Whether the GPU work that was enqueued before the slot's handles were freed has ended.
  bool is_idle(uint32_t slot) const { return storages_[slot]->have_fences_passed(); }

  // Returns a buffer for the slot. `loan` is its deleter, which runs when the last handle, slice,
  // export or lease of the buffer is gone. The loan must keep this object alive until it runs and
  // then drop that reference, since weak pointers can keep the deleter itself alive for longer.
  template <class Loan>
  std::shared_ptr<Buffer> lend(uint32_t slot, Loan loan) const {
    const std::pmr::polymorphic_allocator<> allocator(small_objects());
    return std::allocate_shared<Buffer>(
        allocator, Buffer::Parts{{storages_[slot].get(), std::move(loan), allocator},
                                 first_.offset + slot * stride_,
                                 first_.size,
                                 first_.read_only,
                                 first_.description});
  }

  // Returns the loan of a buffer from lend(), or of a slice of one. Returns null for any other
  // buffer or type of loan.
  template <class Loan>
  static const Loan* loan_of(const Buffer& buffer) {
    return std::get_deleter<Loan>(buffer.parts().storage);
  }

 private:
  Buffer::Parts first_;
  uint64_t stride_;
  std::vector<std::unique_ptr<Storage>> storages_;
};

}  // namespace cuvis_cuda::impl
