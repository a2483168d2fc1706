#pragma once

#include <optional>

#include "cuda/driver_handle.hpp"
#include "memory/backends/backend.hpp"
#include "os/shared_memory.hpp"

namespace cuvis_cuda::impl {

// Host memory that is a mapping of a memfd, so that other processes can map it too.
class HostAllocation : public Allocation {
 public:
  HostAllocation(NativeHandle handle, bool writable)
      : handle_(std::move(handle)), mapping_(*handle_.file, handle_.size, writable) {}
  HostAllocation(FileDescriptor file, uint64_t size)
      : HostAllocation({.file = std::make_shared<FileDescriptor>(std::move(file)), .size = size},
                       true) {}

  AddressRange range() const override { return {address_of(data()), handle_.size}; }
  NativeHandle share() override { return handle_; }
  bool drop_file() override { return std::exchange(handle_.file, nullptr) != nullptr; }
  std::byte* data() const { return mapping_.data(); }

  // Page-locks the memory for all contexts, until it is destroyed. The flags are
  // cuMemHostRegister's.
  void pin(Gpu& gpu, unsigned flags = 0) {
    const ContextGuard guard(gpu);
    driver().cuMemHostRegister(data(), handle_.size, CU_MEMHOSTREGISTER_PORTABLE | flags);
    *registration_.emplace(gpu.context()).out() = data();
  }

 private:
  NativeHandle handle_;
  SharedMapping mapping_;
  std::optional<DriverHandle<void*, &Driver::cuMemHostUnregister>> registration_;
};

}  // namespace cuvis_cuda::impl
