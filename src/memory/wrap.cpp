#include "memory/wrap.hpp"

#include "memory/deferred.hpp"

namespace cuvis_cuda::impl {
namespace {

using Kind = PointerInfo::Kind;

// An address range that this object neither owns nor can export.
class PlainRange : public Allocation {
 public:
  explicit PlainRange(const Region& region) : range_{region.start, region.size} {}
  AddressRange range() const override { return range_; }

 private:
  AddressRange range_;
};

// A KeepAlive that runs a release callback.
class Release : public KeepAlive {
 public:
  explicit Release(std::function<void()> release) : release_(std::move(release)) {}
  ~Release() override { run_callback(std::move(release_)); }

 private:
  std::function<void()> release_;
};

void check_location(const Region& region, const PointerInfo& info) {
  const void* pointer = pointer_to(region.start);
  if (region.size == 0 || !fits(region.start, region.size, UINT64_MAX)) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "{} is no size of a buffer", grouped(region.size));
  }
  const bool is_on_gpu = info.kind == Kind::kDevice;
  if (region.device->gpu() != nullptr && !is_on_gpu && info.kind != Kind::kManaged) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "{} is not device memory; wrap host memory on the host device, or upload it", pointer);
  }
  if (is_on_gpu && info.device != region.device->ordinal()) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "{} is memory of device {}, not of {}", pointer, info.device,
         region.device->label());
  }
  if (region.device->gpu() != nullptr &&
      (!info.covers(region.start, region.size) ||
       query_pointer(region.start + region.size - 1).kind != info.kind)) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "{} bytes at {} pass the end of their allocation",
         grouped(region.size), pointer);
  }
}

// Returns an empty block if the driver cannot export the memory.
Block borrow(const Region& region, const PointerInfo& info) {
  if (info.kind != Kind::kDevice) return {};
  Gpu& gpu = *region.device->gpu();
  const ContextGuard guard(gpu);
  const AddressRange whole = allocation_around(region.start);
  // A VMM range may span several allocations, but a descriptor can name only one.
  if (!fits(region.start - whole.start, region.size, whole.size)) return {};
  if (info.has_ipc_handle) {
    return {.allocation = borrow_legacy(gpu, whole), .backend = &legacy_backend()};
  }
  if (!info.has_file_descriptor) return {};
  if (info.pool == nullptr)
    return {.allocation = borrow_vmm(gpu, whole), .backend = &vmm_backend()};
  if (whole.size > pool_backend().max_size()) return {};
  return {.allocation = borrow_pool(gpu, whole, info.pool), .backend = &pool_backend()};
}

std::shared_ptr<Buffer> buffer_over(const Region& region, Block block, Storage::Traits traits) {
  const uint64_t offset = region.start - block.allocation->range().start;
  traits.origin = CUVIS_CUDA_MEM_WRAPPED;
  return make_buffer(
      {std::make_shared<Storage>(*region.device, std::move(block), traits), offset, region.size});
}

}  // namespace

std::shared_ptr<Buffer> wrap_private(const Region& region, std::shared_ptr<void> owner) {
  const Storage::Traits traits{.part_of = owner.get()};
  return buffer_over(region,
                     {.keep_alive = std::make_unique<Release>([owner = std::move(owner)] {}),
                      .allocation = std::make_unique<PlainRange>(region)},
                     traits);
}

std::unique_ptr<Storage> storage_for_slot(const std::shared_ptr<Storage>& whole) {
  // Each slot gets its own id, because importers keep one mapping and one lease per id, and each
  // slot needs its own lease.
  SharedMemory memory = whole->share();
  memory.id = random_id();
  const Region region{.start = whole->range().start, .size = whole->range().size};
  return std::make_unique<Storage>(
      whole->device(),
      Block{.keep_alive = std::make_unique<LocalKeepAlive>(whole),
            .allocation = std::make_unique<PlainRange>(region),
            .backend = whole->backend()},
      Storage::Traits{.origin = CUVIS_CUDA_MEM_SLOT,
                      .write_protected = whole->traits().write_protected},
      std::move(memory));
}

std::unique_ptr<Storage> storage_for_copied_slot(const std::shared_ptr<Storage>& copy) {
  const Region region{.start = copy->range().start, .size = copy->range().size};
  return std::make_unique<Storage>(copy->device(),
                                   Block{.keep_alive = std::make_unique<LocalKeepAlive>(copy),
                                         .allocation = std::make_unique<PlainRange>(region)},
                                   Storage::Traits{.origin = CUVIS_CUDA_MEM_SLOT});
}

std::shared_ptr<Storage> map_twice(const std::shared_ptr<Storage>& whole) {
  auto mirror = whole->map_twice();
  if (!mirror) return nullptr;
  return std::make_shared<Storage>(
      whole->device(),
      Block{.keep_alive = std::make_unique<LocalKeepAlive>(whole),
            .allocation = std::move(mirror),
            .backend = whole->backend()},
      Storage::Traits{.origin = CUVIS_CUDA_MEM_SLOT,
                      .write_protected = whole->traits().write_protected},
      whole->share());
}

std::shared_ptr<Buffer> wrap(const Region& region, std::function<void()> release) {
  const PointerInfo info = query_pointer(region.start);
  check_location(region, info);
  Block block = borrow(region, info);
  if (block.backend == nullptr ||
      !region.device->backends().why_unavailable(*block.backend).empty()) {
    block = {.allocation = std::make_unique<PlainRange>(region)};
  }
  block.keep_alive = std::make_unique<Release>(std::move(release));
  const bool is_pinned = region.device->gpu() == nullptr && info.kind != Kind::kPageable;
  return buffer_over(region, std::move(block), {.pinned = is_pinned});
}

}  // namespace cuvis_cuda::impl
