#pragma once

#include <algorithm>

#include "entry.hpp"
#include "regions.hpp"

namespace simulated {

// Memory that enqueued work will touch: checked at the call, and again when the work runs.
class Operand {
 public:
  Operand(CUdeviceptr start, size_t size, CUmemAccess_flags wanted)
      : start_(start), size_(size), wanted_(wanted), serials_(usable_regions()) {
    require(!serials_.empty());
  }

  char* bytes() const {
    if (usable_regions() != serials_)
      misuse("enqueued work touches memory that has since been freed");
    return bytes_at(start_);
  }

 private:
  // A copy needs no peer access: the driver goes through whichever device can reach the memory.
  std::vector<uint64_t> usable_regions() const {
    std::vector<uint64_t> serials;
    for (const Region* region : regions_of(start_, size_)) {
      if (std::max(region->access(0), region->access(1)) < wanted_) return {};
      serials.push_back(region->serial);
    }
    return serials;
  }

  CUdeviceptr start_;
  size_t size_;
  CUmemAccess_flags wanted_;
  std::vector<uint64_t> serials_;
};

}  // namespace simulated
