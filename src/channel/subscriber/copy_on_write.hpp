#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "base/immovable.hpp"
#include "os/file_descriptor.hpp"

namespace cuvis_cuda::impl {

// A writable mapping of a range of shared memory. The kernel copies each page that is written, so
// no one else sees the write. The other pages keep showing the shared memory.
class CopyOnWriteMapping : Immovable {
 public:
  CopyOnWriteMapping(const FileDescriptor& memory, uint64_t offset, uint64_t size);
  ~CopyOnWriteMapping();

  std::byte* data() const { return pages_ + into_first_page_; }
  uint64_t offset() const { return offset_; }
  // False only if the kernel confirms that no page has been copied.
  bool may_have_been_written() const;

 private:
  uint64_t mapped_bytes() const { return into_first_page_ + size_; }

  uint64_t offset_;
  uint64_t size_;
  uint64_t into_first_page_;
  std::byte* pages_ = nullptr;
};

// Keeps unwritten mappings of a channel's slots, one for each, for the slot's next frame. Faulting
// in a new mapping takes as long as reading the frame; checking an old one takes a tenth of that.
class CopyOnWriteCache {
 public:
  // Null if it has none for the slot at that offset.
  std::unique_ptr<CopyOnWriteMapping> take(uint64_t offset);
  void keep_if_unwritten(std::unique_ptr<CopyOnWriteMapping> mapping);

 private:
  std::mutex mutex_;
  std::map<uint64_t, std::unique_ptr<CopyOnWriteMapping>> by_offset_;
};

}  // namespace cuvis_cuda::impl
