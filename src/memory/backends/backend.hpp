#pragma once

#include <array>
#include <memory>
#include <string_view>

#include "base/bytes.hpp"
#include "cuda/gpu.hpp"
#include "cuda/pointer.hpp"
#include "os/file_descriptor.hpp"

namespace cuvis_cuda::impl {

// What another process needs in order to map an allocation.
struct NativeHandle {
  std::shared_ptr<const FileDescriptor> file;  // all but LEGACY
  std::array<uint8_t, 64> opaque{};            // LEGACY's memory handle, or POOL's pointer
  uint64_t size = 0;
};

// A range of this process's addresses with memory behind it, which goes with the object.
class Allocation : Immovable {
 public:
  virtual ~Allocation() = default;

  virtual AddressRange range() const = 0;
  // Not thread-safe.
  virtual NativeHandle share() = 0;
  // For an import that will not be shared again. False if it has no file of its own to let go of.
  virtual bool drop_file() { return false; }
  // For private host memory: a first share() that moves into the file of an equally large HOST
  // allocation which nothing uses any more.
  virtual NativeHandle share_in_place_of(Allocation& /*unused*/) { return share(); }
};

// An allocation on a GPU at a known range. A subclass says how it is exported, and frees it if it
// owns it.
class GpuAllocation : public Allocation {
 public:
  GpuAllocation(Gpu& gpu, AddressRange range) : gpu_(gpu), range_(range) {}

  AddressRange range() const final { return range_; }
  NativeHandle share() final {
    const ContextGuard guard(gpu_);
    return export_handle(gpu_.context());
  }

 private:
  // Called with the GPU's primary context current.
  virtual NativeHandle export_handle(CUcontext context) = 0;

  Gpu& gpu_;
  AddressRange range_;
};

// Exports a VMM allocation or a pool as a file descriptor, through the driver's call for that kind.
template <class Call, class Handle>
std::shared_ptr<const FileDescriptor> export_as_file(const Call& call, Handle handle) {
  return std::make_shared<FileDescriptor>(FileDescriptor::from([&] {
    int fd = -1;
    call(&fd, handle, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0);
    return fd;
  }));
}

// Where an import lies and how it is mapped. Both GPUs are null on the host device.
struct ImportTarget {
  Gpu* home = nullptr;
  Gpu* onto = nullptr;
  bool write_protected = false;
};

// One way to allocate and share memory. The GPU is null on the host device.
class Backend : Immovable {
 public:
  virtual ~Backend() = default;

  virtual int id() const = 0;
  virtual std::string_view name() const = 0;
  virtual bool can_write_protect() const { return false; }
  virtual uint64_t largest_size() const { return UINT64_MAX; }
  // Throws if the driver does not even claim to support it.
  virtual void require_support(Gpu* gpu) const = 0;
  virtual uint64_t granularity(Gpu* gpu) const = 0;

  // The size is a multiple of the granularity.
  virtual std::unique_ptr<Allocation> allocate(Gpu* gpu, uint64_t size) const = 0;
  virtual std::unique_ptr<Allocation> open(const NativeHandle& handle,
                                           const ImportTarget& placement) const = 0;
};

const Backend& pool_backend();
const Backend& legacy_backend();
const Backend& vmm_backend();
const Backend& host_backend();
// What AUTO means on the host device: HOST memory that is private until it is first shared.
const Backend& private_host_backend();
// Host memory that the given GPU's context has page-locked.
const Backend& pinned_backend();

// Throws for AUTO and unknown numbers.
const Backend& backend_with(int id);

// Each shares, without owning it, an allocation of its kind that other code made.
std::unique_ptr<Allocation> borrow_pool(Gpu& gpu, AddressRange range, CUmemoryPool pool);
std::unique_ptr<Allocation> borrow_legacy(Gpu& gpu, AddressRange range);
std::unique_ptr<Allocation> borrow_vmm(Gpu& gpu, AddressRange range);

}  // namespace cuvis_cuda::impl
