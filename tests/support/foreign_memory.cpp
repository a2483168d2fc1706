#include "support/foreign_memory.hpp"

#include <unistd.h>

#include <bit>
#include <cstring>
#include <stdexcept>
#include <string>

namespace test {
namespace {

constexpr auto kFile = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
constexpr CUmemLocation kFirstGpu{CU_MEM_LOCATION_TYPE_DEVICE, 0};

void check(CUresult result) {
  if (result != CUDA_SUCCESS) throw std::runtime_error("CUDA error " + std::to_string(result));
}

}  // namespace

ForeignMemory::ForeignMemory(int backend, uint64_t size, bool shareable)
    : backend_(backend), size_(size) {
  const ScopedContext context;
  const auto handle_types = shareable ? kFile : CU_MEM_HANDLE_TYPE_NONE;
  if (backend == CUVIS_CUDA_IPC_BACKEND_LEGACY) {
    check(DRIVER(cuMemAlloc, 3020)(&address_, size));
  } else if (backend == CUVIS_CUDA_IPC_BACKEND_POOL) {
    const CUmemPoolProps properties{CU_MEM_ALLOCATION_TYPE_PINNED, handle_types, kFirstGpu};
    check(DRIVER(cuMemPoolCreate, 11020)(&pool_, &properties));
    check(DRIVER(cuMemAllocFromPoolAsync, 11020)(&address_, size, pool_, nullptr));
    check(DRIVER(cuStreamSynchronize, 2000)(nullptr));
  } else {
    const CUmemAllocationProp properties{CU_MEM_ALLOCATION_TYPE_PINNED, handle_types, kFirstGpu};
    const CUmemAccessDesc access{kFirstGpu, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    check(DRIVER(cuMemCreate, 10020)(&physical_, size, &properties, 0));
    check(DRIVER(cuMemAddressReserve, 10020)(&address_, size, 0, 0, 0));
    check(DRIVER(cuMemMap, 10020)(address_, size, 0, physical_, 0));
    check(DRIVER(cuMemSetAccess, 10020)(address_, size, &access, 1));
  }
}

char* ForeignMemory::at(uint64_t offset) const { return std::bit_cast<char*>(address_ + offset); }

CUVIS_CUDA_IPC_DESCRIPTOR ForeignMemory::vendors_descriptor(uint64_t offset) const {
  const ScopedContext context;
  CUVIS_CUDA_IPC_DESCRIPTOR descriptor{.backend = backend_,
                                       .size = size_,
                                       .alloc_size = size_,
                                       .offset = offset,
                                       .exporter_pid = static_cast<uint64_t>(getpid())};
  if (backend_ == CUVIS_CUDA_IPC_BACKEND_LEGACY) {
    descriptor.blob_len = sizeof(CUipcMemHandle);
    check(DRIVER(cuIpcGetMemHandle, 4010)(reinterpret_cast<CUipcMemHandle*>(descriptor.blob),
                                          address_));
    return descriptor;
  }
  int file = -1;
  if (backend_ == CUVIS_CUDA_IPC_BACKEND_POOL) {
    descriptor.ptr_blob_len = sizeof(CUmemPoolPtrExportData);
    check(DRIVER(cuMemPoolExportToShareableHandle, 11020)(&file, pool_, kFile, 0));
    check(DRIVER(cuMemPoolExportPointer, 11020)(
        reinterpret_cast<CUmemPoolPtrExportData*>(descriptor.ptr_blob), address_));
  } else {
    check(DRIVER(cuMemExportToShareableHandle, 10020)(&file, physical_, kFile, 0));
  }
  descriptor.handle_type = CUVIS_CUDA_IPC_HANDLE_POSIX_FD;
  descriptor.blob_len = sizeof file;
  std::memcpy(descriptor.blob, &file, sizeof file);
  return descriptor;
}

}  // namespace test
