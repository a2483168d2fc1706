#pragma once

#include "base/bytes.hpp"
#include "cuda/driver.hpp"

namespace cuvis_cuda::impl {

// The driver's attributes of a pointer.
struct PointerInfo {
  enum class Kind : uint8_t { kPageable, kPinned, kDevice, kManaged };

  Kind kind = Kind::kPageable;
  int device = 0;
  Address range_start = 0;  // of the allocation; for VMM, of the reservation
  size_t range_size = 0;
  bool has_ipc_handle = false;
  bool has_file_descriptor = false;
  CUmemoryPool pool = nullptr;

  bool covers(Address address, uint64_t size) const {
    return fits(address - range_start, size, range_size);
  }
};

// If CUDA is not initialized, reports every address as pageable rather than initialize it.
PointerInfo query_pointer(Address address);

struct AddressRange {
  Address start = 0;
  size_t size = 0;
};

// Returns the allocation that contains the address, or for VMM the single mapping. Needs a current
// context.
AddressRange allocation_around(Address address);

}  // namespace cuvis_cuda::impl
