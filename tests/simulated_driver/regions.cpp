#include "regions.hpp"

#include "controls.hpp"
#include "peers.hpp"

namespace simulated {
namespace {

auto& regions = *new std::map<CUdeviceptr, std::unique_ptr<Region>>;

}  // namespace

void AccessTable::apply(int home, const CUmemAccessDesc* changes, size_t count) {
  require(changes != nullptr && count > 0);
  AccessTable changed = *this;
  for (size_t i = 0; i < count; ++i) {
    const int device = device_at(changes[i].location);
    const auto flags = changes[i].flags;
    require(flags == kNoAccess || flags == kRead || flags == kReadWrite);
    require(flags == kNoAccess || device == home || can_access_peer(device, home),
            CUDA_ERROR_INVALID_DEVICE);
    changed.set(device, flags);
  }
  *this = changed;
}

CUdeviceptr add_region(std::unique_ptr<Region> region) {
  const CUdeviceptr start = region->start;
  if (overlaps_region(start, region->size)) misuse("memory was unmapped while it was registered");
  regions[start] = std::move(region);
  return start;
}

void remove_region(CUdeviceptr start) { regions.erase(start); }

Region* region_at(CUdeviceptr address) {
  const auto next = regions.upper_bound(address);
  if (next == regions.begin()) return nullptr;
  Region* region = std::prev(next)->second.get();
  return address - region->start < region->size ? region : nullptr;
}

bool overlaps_region(CUdeviceptr start, size_t size) {
  const auto next = regions.upper_bound(start);
  return region_at(start) != nullptr || (next != regions.end() && next->first - start < size);
}

std::vector<Region*> regions_of(CUdeviceptr start, size_t size) {
  std::vector<Region*> covering;
  for (CUdeviceptr next = start; next - start < size;) {
    auto* region = region_at(next);
    if (region == nullptr) return {};
    if (!covering.empty() && (region->reservation_start == 0 ||
                              region->reservation_start != covering.back()->reservation_start)) {
      return {};
    }
    covering.push_back(region);
    next = region->start + region->size;
  }
  return covering;
}

}  // namespace simulated

uint64_t simulated_cuda_live_allocations() {
  const std::lock_guard lock(simulated::driver_lock());
  return simulated::Live::count;
}

CUmemAccess_flags simulated_cuda_access(int device, const void* pointer) {
  using namespace simulated;
  const std::lock_guard lock(driver_lock());
  const Region* region = region_at(address_of(pointer));
  if (region == nullptr || device < 0 || device >= device_count()) return kNoAccess;
  return region->access(device);
}
