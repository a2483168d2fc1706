#pragma once

#include <array>
#include <vector>

#include "address_space.hpp"
#include "devices.hpp"

namespace simulated {

constexpr CUmemAccess_flags kNoAccess = CU_MEM_ACCESS_FLAGS_PROT_NONE;
constexpr CUmemAccess_flags kRead = CU_MEM_ACCESS_FLAGS_PROT_READ;
constexpr CUmemAccess_flags kReadWrite = CU_MEM_ACCESS_FLAGS_PROT_READWRITE;

// Counts towards simulated_cuda_live_allocations() while it exists.
class Live {
 public:
  Live() { ++count; }
  Live(const Live&) = delete;
  Live& operator=(const Live&) = delete;
  ~Live() { --count; }

  static inline uint64_t count = 0;
};

// What each device may do with a mapping or a pool.
class AccessTable {
 public:
  CUmemAccess_flags of(int device) const { return flags_.at(static_cast<size_t>(device)); }
  void set(int device, CUmemAccess_flags flags) { flags_.at(static_cast<size_t>(device)) = flags; }
  // For memory on the device `home`. Changes all or nothing.
  void apply(int home, const CUmemAccessDesc* changes, size_t count);

 private:
  std::array<CUmemAccess_flags, kCards> flags_{};
};

// A run of addresses that the driver knows. Each kind of memory derives its own.
struct Region {
  Region(int home, size_t bytes) : device(home), size(bytes) {}
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;
  virtual ~Region() = default;

  virtual CUmemAccess_flags access(int accessor) const = 0;

  int device;
  size_t size;
  CUdeviceptr start = 0;
  uint64_t serial = next_serial();
  CUmemorytype type = CU_MEMORYTYPE_DEVICE;
  CUcontext context = nullptr;  // mappings and pools belong to none
  CUmemoryPool pool = nullptr;
  unsigned handle_types = 0;
  bool is_managed = false;
  bool is_legacy_ipc_capable = false;
  // Mappings lie in a reservation, and a copy may run from one into the next.
  CUdeviceptr reservation_start = 0;
  size_t reservation_size = 0;
};

CUdeviceptr add_region(std::unique_ptr<Region> region);
void remove_region(CUdeviceptr start);
// Null if the address lies in none.
Region* region_at(CUdeviceptr address);
bool overlaps_region(CUdeviceptr start, size_t size);
// The regions that cover a range, or none unless they cover all of it.
std::vector<Region*> regions_of(CUdeviceptr start, size_t size);

template <class Kind>
Kind* region_starting_at(CUdeviceptr start) {
  auto* region = dynamic_cast<Kind*>(region_at(start));
  return region != nullptr && region->start == start ? region : nullptr;
}

}  // namespace simulated
