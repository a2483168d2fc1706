#pragma once

#include <memory>
#include <vector>

#include "memory/buffer.hpp"
#include "os/small_objects.hpp"

namespace cuvis_cuda::impl {

// A channel's memory in one process, lent out a slot at a time as ordinary images.
class Slots {
 public:
  static uint64_t bytes_for(const ImageDescription& frame, uint32_t count);

  Slots(Buffer::Parts memory, std::shared_ptr<const ImageDescription> frame, uint32_t count);

  const ImageDescription& frame() const { return *first_.description; }
  uint64_t frame_bytes() const { return first_.size; }

  // Whether the GPU work that was enqueued before the slot's handles were freed has ended.
  bool is_idle(uint32_t slot) const { return storages_[slot]->have_fences_passed(); }

  // The loan is called when the last handle, slice, export or lease of the image has gone. It must
  // keep this object alive until then, and no longer: weak references keep the loan itself.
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

  // Null unless the buffer is, or is part of, what lend() gave for such a loan.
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
