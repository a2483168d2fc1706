#pragma once

#include "base/bytes.hpp"
#include "cuda/driver.hpp"

namespace cuvis_cuda::impl {

// What the driver knows of an address.
struct PointerFacts {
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

// Where CUDA has not started every address is pageable, and it is not started to ask.
PointerFacts examine(Address address);

struct AddressRange {
  Address start = 0;
  size_t size = 0;
};

// The allocation, or for VMM the one mapping, that holds an address. Needs a current context.
AddressRange allocation_around(Address address);

}  // namespace cuvis_cuda::impl
