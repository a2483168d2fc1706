#include <cstring>

#include "contexts.hpp"
#include "regions.hpp"

namespace simulated {
namespace {

// What an address that the driver does not know looks like.
struct Unknown : Region {
  Unknown() : Region(CU_DEVICE_INVALID, 0) {
    type = CUmemorytype{};
    serial = 0;
  }
  CUmemAccess_flags access(int /*accessor*/) const override { return kNoAccess; }
};

void describe(const Region& region, CUdeviceptr address, CUpointer_attribute which, void* target) {
  const auto answer = [&](auto value) { std::memcpy(target, &value, sizeof value); };
  const bool is_known = region.size != 0;
  const bool is_reserved = region.reservation_start != 0;
  switch (which) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
      answer(address_of(region.context));
      break;
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      answer(region.type);
      break;
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
      answer(is_known ? address : 0);
      break;
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
      answer(is_device_address(address) ? 0 : address);
      break;
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
      answer(region.serial);
      break;
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
      answer(unsigned{region.is_managed});
      break;
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      answer(region.device);
      break;
    case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE:
      answer(region.is_legacy_ipc_capable);
      break;
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
      answer(is_reserved ? region.reservation_start : region.start);
      break;
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
      answer(is_reserved ? region.reservation_size : region.size);
      break;
    case CU_POINTER_ATTRIBUTE_MAPPED:
      answer(is_known);
      break;
    case CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES:
      answer(region.handle_types);
      break;
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
      answer(address_of(region.pool));
      break;
    case CU_POINTER_ATTRIBUTE_ACCESS_FLAGS:
      answer(region.access(current_device()));
      break;
    default:
      throw Failure{CUDA_ERROR_INVALID_VALUE};
  }
}

SIMULATE(cuPointerGetAttributes, 7000, kStarted, unsigned count, CUpointer_attribute* attributes,
         void** targets, CUdeviceptr address) {
  require(count > 0 && attributes != nullptr && targets != nullptr);
  const Unknown unknown;
  const Region* region = region_at(address);
  for (unsigned i = 0; i < count; ++i) {
    require(targets[i] != nullptr);
    describe(region != nullptr ? *region : unknown, address, attributes[i], targets[i]);
  }
}

SIMULATE(cuMemGetAddressRange, 3020, kContext, CUdeviceptr* start, size_t* size,
         CUdeviceptr address) {
  if (start == nullptr && size == nullptr) return;
  const Region* region = region_at(address);
  require(region != nullptr, CUDA_ERROR_NOT_FOUND);
  if (start != nullptr) *start = region->start;
  if (size != nullptr) *size = region->size;
}

}  // namespace
}  // namespace simulated
