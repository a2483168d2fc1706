#include "memory/wrap.hpp"

namespace cuvis_cuda::impl {
namespace {

using Kind = PointerFacts::Kind;

class PlainRange : public Allocation {
 public:
  explicit PlainRange(const Region& region) : range_{region.start, region.size} {}
  AddressRange range() const override { return range_; }
  NativeHandle share() override { fail(CUVIS_CUDA_ERROR_INTERNAL, "this memory has no backend"); }

 private:
  AddressRange range_;
};

class Release : public Tenure {
 public:
  explicit Release(std::function<void()> release) : release_(std::move(release)) {}
  ~Release() override { release_(); }

 private:
  std::function<void()> release_;
};

void check_location(const Region& region, const PointerFacts& facts) {
  const void* pointer = pointer_to(region.start);
  if (region.size == 0 || !fits(region.start, region.size, UINT64_MAX)) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "{} is no size of a buffer", grouped(region.size));
  }
  const bool is_on_gpu = facts.kind == Kind::kDevice;
  if (region.device->gpu() != nullptr && !is_on_gpu && facts.kind != Kind::kManaged) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "{} is not device memory; wrap host memory on the host device, or upload it", pointer);
  }
  if (is_on_gpu && facts.device != region.device->ordinal()) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "{} is memory of device {}, not of {}", pointer, facts.device,
         region.device->label());
  }
  if (region.device->gpu() != nullptr &&
      (!facts.covers(region.start, region.size) ||
       examine(region.start + region.size - 1).kind != facts.kind)) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "{} bytes at {} pass the end of their allocation",
         grouped(region.size), pointer);
  }
}

Block borrow(const Region& region, const PointerFacts& facts) {
  if (facts.kind == Kind::kDevice) {
    Gpu& gpu = *region.device->gpu();
    const ContextGuard guard(gpu);
    const AddressRange whole = allocation_around(region.start);
    // A VMM range may span several allocations, and a descriptor names one.
    if (fits(region.start - whole.start, region.size, whole.size)) {
      if (facts.has_ipc_handle) {
        return {.allocation = borrow_legacy(gpu, whole), .backend = &legacy_backend()};
      }
      if (facts.has_file_descriptor && facts.pool == nullptr) {
        return {.allocation = borrow_vmm(gpu, whole), .backend = &vmm_backend()};
      }
      if (facts.has_file_descriptor && whole.size <= pool_backend().largest_size()) {
        return {.allocation = borrow_pool(gpu, whole, facts.pool), .backend = &pool_backend()};
      }
    }
  }
  return {.allocation = std::make_unique<PlainRange>(region)};
}

std::shared_ptr<Buffer> buffer_over(const Region& region, Block block, Gpu* pinned_by) {
  const uint64_t offset = region.start - block.allocation->range().start;
  const Storage::Traits traits{.origin = CUVIS_CUDA_MEM_WRAPPED, .pinned_by = pinned_by};
  return make_buffer(
      {std::make_shared<Storage>(*region.device, std::move(block), traits), offset, region.size});
}

}  // namespace

std::shared_ptr<Buffer> wrap_private(const Region& region, std::shared_ptr<void> owner) {
  return buffer_over(region,
                     {.tenure = std::make_unique<Release>([owner = std::move(owner)] {}),
                      .allocation = std::make_unique<PlainRange>(region)},
                     nullptr);
}

std::shared_ptr<Buffer> wrap(const Region& region, std::function<void()> release) {
  const PointerFacts facts = examine(region.start);
  check_location(region, facts);
  const bool is_pinned = region.device->gpu() == nullptr && facts.kind != Kind::kPageable;
  Gpu* pinned_by = is_pinned ? &gpu_at(facts.device) : nullptr;
  // A free fences only the contexts that this library has started.
  if (Gpu* gpu = is_pinned ? pinned_by : region.device->gpu()) gpu->context();
  Block block = borrow(region, facts);
  block.tenure = std::make_unique<Release>(std::move(release));
  return buffer_over(region, std::move(block), pinned_by);
}

}  // namespace cuvis_cuda::impl
