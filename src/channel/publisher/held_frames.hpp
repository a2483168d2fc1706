#pragma once

#include <algorithm>
#include <vector>

#include "channel/protocol/control_blocks.hpp"

namespace cuvis_cuda::impl {

// A set of frames that subscribers hold, kept as ranges of indices. Call merge() between adding and
// asking.
class HeldFrames {
 public:
  void clear() { ranges_.clear(); }
  // Holds mostly come in order, and joining them here leaves little to sort.
  void add(IndexRange range) {
    if (ranges_.empty() || !extend(ranges_.back(), range)) ranges_.push_back(range);
  }
  void add(const HeldFrames& other) {
    for (const IndexRange range : other.ranges_) add(range);
  }

  void merge() {
    if (ranges_.size() < 2) return;
    std::ranges::sort(ranges_, {}, &IndexRange::first);
    size_t last = 0;
    for (size_t next = 1; next < ranges_.size(); ++next) {
      if (!extend(ranges_[last], ranges_[next])) ranges_[++last] = ranges_[next];
    }
    ranges_.resize(last + 1);
  }

  bool contains(uint64_t index) const {
    const auto after = std::ranges::upper_bound(ranges_, index, {}, &IndexRange::first);
    return after != ranges_.begin() && index < std::prev(after)->end();
  }
  uint64_t count() const {
    uint64_t total = 0;
    for (const IndexRange range : ranges_) total += range.count;
    return total;
  }

 private:
  // Returns false unless `next` starts within `range` or right after it.
  static bool extend(IndexRange& range, IndexRange next) {
    if (next.first < range.first || next.first > range.end()) return false;
    range.count = std::max(range.end(), next.end()) - range.first;
    return true;
  }

  std::vector<IndexRange> ranges_;
};

}  // namespace cuvis_cuda::impl
