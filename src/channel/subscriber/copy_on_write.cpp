#include "channel/subscriber/copy_on_write.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "os/proc_files.hpp"
#include "os/shared_memory.hpp"

namespace cuvis_cuda::impl {
namespace {

// Decodes an entry of /proc/pid/pagemap. A page that has been copied is present or swapped, and is
// no longer file-backed.
bool is_copied_page(uint64_t entry) {
  constexpr uint64_t kPresentOrSwapped = uint64_t{3} << 62;
  constexpr uint64_t kOfFile = uint64_t{1} << 61;
  return (entry & kPresentOrSwapped) != 0 && (entry & kOfFile) == 0;
}

}  // namespace

CopyOnWriteMapping::CopyOnWriteMapping(const FileDescriptor& memory, uint64_t memory_size,
                                       uint64_t offset, uint64_t size)
    : offset_(offset),
      into_first_page_(offset % page_size()),
      pages_(memory, memory_size, {offset - into_first_page_, into_first_page_ + size},
             RingMapping::Access::kCopyOnWrite) {}

bool CopyOnWriteMapping::may_have_been_written() const {
  const auto table = FileDescriptor::open(path_in_proc("pagemap"), O_RDONLY);
  if (!table) return true;
  const uint64_t first = address_of(pages_.data()) / page_size();
  const uint64_t end = first + divide_up(pages_.size(), page_size());
  std::array<uint64_t, 1024> buffer{};
  for (uint64_t page = first; page < end; page += buffer.size()) {
    const std::span entries(buffer.data(), std::min<uint64_t>(buffer.size(), end - page));
    const ssize_t bytes = pread(table.get(), entries.data(), entries.size_bytes(),
                                static_cast<off_t>(page * sizeof(uint64_t)));
    if (std::cmp_not_equal(bytes, entries.size_bytes()) ||
        std::ranges::any_of(entries, is_copied_page)) {
      return true;
    }
  }
  return false;
}

std::unique_ptr<CopyOnWriteMapping> CopyOnWriteCache::take(uint64_t offset) {
  const std::lock_guard lock(mutex_);
  auto kept = by_offset_.extract(offset);
  return kept ? std::move(kept.mapped()) : nullptr;
}

void CopyOnWriteCache::keep_if_unwritten(std::unique_ptr<CopyOnWriteMapping> mapping) {
  if (mapping->may_have_been_written()) return;
  const uint64_t offset = mapping->offset();
  const std::lock_guard lock(mutex_);
  by_offset_.try_emplace(offset, std::move(mapping));
}

}  // namespace cuvis_cuda::impl
