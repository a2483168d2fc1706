#include "bare_calls.hpp"

#include <stdexcept>
#include <string>

#define MUST(call) check(#call, call)

namespace facts {
namespace {

void check(const char* call, CUresult result) {
  if (result != CUDA_SUCCESS) throw std::runtime_error(call + (" gave " + std::to_string(result)));
}

}  // namespace

CUdeviceptr allocate(size_t size) {
  CUdeviceptr start = 0;
  MUST(DRIVER(cuMemAlloc, 3020)(&start, size));
  return start;
}

void* allocate_pinned(size_t size) {
  void* memory = nullptr;
  MUST(DRIVER(cuMemHostAlloc, 2020)(&memory, size, 0));
  return memory;
}

CUmemGenericAllocationHandle create_physical() {
  const CUmemAllocationProp properties{CU_MEM_ALLOCATION_TYPE_PINNED, kFd, kDevice};
  CUmemGenericAllocationHandle handle = 0;
  MUST(DRIVER(cuMemCreate, 10020)(&handle, kSize, &properties, 0));
  return handle;
}

int export_physical(CUmemGenericAllocationHandle handle) {
  int fd = -1;
  MUST(DRIVER(cuMemExportToShareableHandle, 10020)(&fd, handle, kFd, 0));
  return fd;
}

CUmemGenericAllocationHandle import_physical(int fd) {
  CUmemGenericAllocationHandle handle = 0;
  MUST(DRIVER(cuMemImportFromShareableHandle, 10020)(&handle, os_handle(fd), kFd));
  return handle;
}

CUdeviceptr reserve(size_t size) {
  CUdeviceptr start = 0;
  MUST(DRIVER(cuMemAddressReserve, 10020)(&start, size, 0, 0, 0));
  return start;
}

CUdeviceptr map(CUmemGenericAllocationHandle handle, CUdeviceptr start) {
  const CUmemAccessDesc access{kDevice, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  MUST(DRIVER(cuMemMap, 10020)(start, kSize, 0, handle, 0));
  MUST(DRIVER(cuMemSetAccess, 10020)(start, kSize, &access, 1));
  return start;
}

CUmemoryPool create_pool() {
  const CUmemPoolProps properties{CU_MEM_ALLOCATION_TYPE_PINNED, kFd, kDevice};
  CUmemoryPool pool = nullptr;
  MUST(DRIVER(cuMemPoolCreate, 11020)(&pool, &properties));
  return pool;
}

CUdeviceptr allocate_from(CUmemoryPool pool, size_t size) {
  CUdeviceptr start = 0;
  MUST(DRIVER(cuMemAllocFromPoolAsync, 11020)(&start, size, pool, nullptr));
  MUST(DRIVER(cuStreamSynchronize, 2000)(nullptr));
  return start;
}

int export_pool(CUmemoryPool pool) {
  int fd = -1;
  MUST(DRIVER(cuMemPoolExportToShareableHandle, 11020)(&fd, pool, kFd, 0));
  return fd;
}

CUmemoryPool import_pool(int fd) {
  CUmemoryPool pool = nullptr;
  MUST(DRIVER(cuMemPoolImportFromShareableHandle, 11020)(&pool, os_handle(fd), kFd, 0));
  return pool;
}

CUmemPoolPtrExportData export_pointer(CUdeviceptr start) {
  CUmemPoolPtrExportData data{};
  MUST(DRIVER(cuMemPoolExportPointer, 11020)(&data, start));
  return data;
}

CUdeviceptr import_pointer(CUmemoryPool pool, CUmemPoolPtrExportData data) {
  CUdeviceptr start = 0;
  MUST(DRIVER(cuMemPoolImportPointer, 11020)(&start, pool, &data));
  return start;
}

void write_word(CUdeviceptr address, uint32_t value) {
  MUST(DRIVER(cuMemsetD32Async, 3020)(address, value, 1, nullptr));
  MUST(DRIVER(cuStreamSynchronize, 2000)(nullptr));
}

uint32_t read_word(CUdeviceptr address) {
  uint32_t value = 0;
  MUST(DRIVER(cuMemcpyDtoH, 3020)(&value, address, sizeof value));
  return value;
}

CUstream create_stream(unsigned flags) {
  CUstream stream = nullptr;
  MUST(DRIVER(cuStreamCreate, 2000)(&stream, flags));
  return stream;
}

CUevent create_event() {
  CUevent event = nullptr;
  MUST(DRIVER(cuEventCreate, 2000)(&event, CU_EVENT_DISABLE_TIMING));
  return event;
}

CUcontext current_context() {
  CUcontext context = nullptr;
  MUST(DRIVER(cuCtxGetCurrent, 4000)(&context));
  return context;
}

}  // namespace facts
