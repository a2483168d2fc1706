#include "cuda/pointer.hpp"

#include <array>

#include "os/process.hpp"

namespace cuvis_cuda::impl {

PointerInfo query_pointer(Address address) {
  PointerInfo info;
  if (!driver_is_present()) return info;
  unsigned type = 0;
  unsigned managed = 0;
  unsigned ipc_capable = 0;
  uint64_t handle_types = 0;
  std::array attributes{
      CU_POINTER_ATTRIBUTE_MEMORY_TYPE,          CU_POINTER_ATTRIBUTE_IS_MANAGED,
      CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,       CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
      CU_POINTER_ATTRIBUTE_RANGE_SIZE,           CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE,
      CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE};
  std::array<void*, attributes.size()> values{&type,
                                              &managed,
                                              &info.device,
                                              &info.range_start,
                                              &info.range_size,
                                              &ipc_capable,
                                              &handle_types,
                                              static_cast<void*>(&info.pool)};
  const CUresult result = driver().cuPointerGetAttributes.attempt(
      attributes.size(), attributes.data(), values.data(), address);
  if (result == CUDA_ERROR_NOT_INITIALIZED || result == CUDA_ERROR_NO_DEVICE ||
      result == CUDA_ERROR_STUB_LIBRARY) {
    return {};
  }
  // After the driver has shut down at exit, the address may be a former GPU address. It counts as
  // pageable only if the CPU can read it.
  if (result == CUDA_ERROR_DEINITIALIZED && is_readable(pointer_to(address))) return {};
  if (result != CUDA_SUCCESS) fail_driver("cuPointerGetAttributes", result);

  using Kind = PointerInfo::Kind;
  if (type == CU_MEMORYTYPE_HOST) info.kind = Kind::kPinned;
  if (type == CU_MEMORYTYPE_DEVICE) info.kind = Kind::kDevice;
  if (managed != 0) info.kind = Kind::kManaged;
  info.has_ipc_handle = ipc_capable != 0;
  info.has_file_descriptor = (handle_types & CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR) != 0;
  return info;
}

AddressRange allocation_around(Address address) {
  AddressRange range;
  driver().cuMemGetAddressRange(&range.start, &range.size, address);
  return range;
}

}  // namespace cuvis_cuda::impl
