#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "base/immovable.hpp"
#include "os/ring_mapping.hpp"

namespace cuvis_cuda::impl {

// A private, writable mapping of a range of shared memory. The kernel copies each page on its first
// write, so no other process sees the write. Unwritten pages keep showing the shared memory.
class CopyOnWriteMapping : Immovable {
 public:
  // A range that passes the end of the memory continues at its start.
  CopyOnWriteMapping(const FileDescriptor& memory, uint64_t memory_size, uint64_t offset,
                     uint64_t size);

  std::byte* data() const { return pages_.data() + into_first_page_; }
  uint64_t offset() const { return offset_; }
  // False only if the kernel confirms that no page has been copied.
  bool may_have_been_written() const;

 private:
  uint64_t offset_;
  uint64_t into_first_page_;
  RingMapping pages_;
};

// A cache of unwritten copy-on-write mappings, at most one per slot, for reuse with the slot's next
// frame. Faulting in a new mapping takes as long as reading the frame, while checking an old one
// takes a tenth of that.
class CopyOnWriteCache {
 public:
  // Returns null if no mapping is cached for the slot at that offset.
  std::unique_ptr<CopyOnWriteMapping> take(uint64_t offset);
  void keep_if_unwritten(std::unique_ptr<CopyOnWriteMapping> mapping);

 private:
  std::mutex mutex_;
  std::map<uint64_t, std::unique_ptr<CopyOnWriteMapping>> by_offset_;
};

}  // namespace cuvis_cuda::impl
