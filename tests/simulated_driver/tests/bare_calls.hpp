#pragma once

#include "support/driver.hpp"

// The driver calls that set a case up. What they make lasts until the process ends.
namespace facts {

constexpr size_t kSize = size_t{4} << 20;
constexpr auto kFd = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
constexpr CUmemLocation kDevice{CU_MEM_LOCATION_TYPE_DEVICE, 0};

inline void* as_pointer(CUdeviceptr address) { return reinterpret_cast<void*>(address); }
inline CUdeviceptr address_of(const void* pointer) {
  return reinterpret_cast<CUdeviceptr>(pointer);
}
inline void* os_handle(int fd) { return as_pointer(static_cast<CUdeviceptr>(fd)); }

// These throw on failure, so that they serve outside a test case too.
CUdeviceptr allocate(size_t size = kSize);
void* allocate_pinned(size_t size = kSize);
CUmemGenericAllocationHandle create_physical();
int export_physical(CUmemGenericAllocationHandle handle);
CUmemGenericAllocationHandle import_physical(int fd);
CUdeviceptr reserve(size_t size = kSize);
CUdeviceptr map(CUmemGenericAllocationHandle handle, CUdeviceptr start = reserve());
CUmemoryPool create_pool();
CUdeviceptr allocate_from(CUmemoryPool pool, size_t size = kSize);
int export_pool(CUmemoryPool pool);
CUmemoryPool import_pool(int fd);
CUmemPoolPtrExportData export_pointer(CUdeviceptr start);
CUdeviceptr import_pointer(CUmemoryPool pool, CUmemPoolPtrExportData data);

// Both go through the legacy stream, and wait for it.
void write_word(CUdeviceptr address, uint32_t value);
uint32_t read_word(CUdeviceptr address);

CUstream create_stream(unsigned flags = CU_STREAM_NON_BLOCKING);
CUevent create_event();
CUcontext current_context();

}  // namespace facts
