#include "os/small_objects.hpp"

#include <cstddef>
#include <mutex>
#include <new>
#include <utility>

#include "os/process.hpp"

namespace cuvis_cuda::impl {
namespace {

class Blocks : public std::pmr::memory_resource {
  static constexpr size_t kSize = 128;
  static constexpr size_t kMaxSpare = 4096;

  struct Spare {
    Spare* next;
  };

  static bool fits_block(size_t size, size_t alignment) {
    return size <= kSize && alignment <= alignof(std::max_align_t);
  }

  void* do_allocate(size_t size, size_t alignment) override {
    if (!fits_block(size, alignment))
      return std::pmr::new_delete_resource()->allocate(size, alignment);
    const std::lock_guard lock(mutex_);
    if (spare_ == nullptr) return operator new(kSize);
    --spares_;
    return std::exchange(spare_, spare_->next);
  }

  void do_deallocate(void* block, size_t size, size_t alignment) override {
    const std::lock_guard lock(mutex_);
    if (!fits_block(size, alignment)) {
      std::pmr::new_delete_resource()->deallocate(block, size, alignment);
    } else if (spares_ == kMaxSpare) {
      operator delete(block);
    } else {
      ++spares_;
      spare_ = new (block) Spare{spare_};
    }
  }

  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  std::mutex mutex_;
  Spare* spare_ = nullptr;
  size_t spares_ = 0;
};

}  // namespace

std::pmr::memory_resource* small_objects() { return &per_process<Blocks>(); }

}  // namespace cuvis_cuda::impl
