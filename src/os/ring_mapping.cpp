#include "os/ring_mapping.hpp"

#include <sys/mman.h>

#include "os/system_error.hpp"

namespace cuvis_cuda::impl {

// The first mmap reserves all the addresses, and each further one replaces what lies past the end
// of the file.
RingMapping::RingMapping(const FileDescriptor& memory, uint64_t file_size, Part part, Access access)
    : size_(part.size) {
  const int protection = PROT_READ | (access == Access::kRead ? 0 : PROT_WRITE);
  const int flags = access == Access::kCopyOnWrite ? MAP_PRIVATE | MAP_NORESERVE : MAP_SHARED;
  const uint64_t offset = part.offset % file_size;
  void* start = mmap(nullptr, size_, protection, flags, memory.get(), static_cast<off_t>(offset));
  if (start == MAP_FAILED) fail_system("cannot map {} bytes of shared memory", grouped(size_));
  data_ = static_cast<std::byte*>(start);
  for (uint64_t done = file_size - offset; done < size_; done += file_size) {
    if (mmap(data_ + done, size_ - done, protection, flags | MAP_FIXED, memory.get(), 0) ==
        MAP_FAILED) {
      const int error = errno;
      munmap(data_, size_);
      throw system_error(error,
                         format_text("cannot map {} bytes of shared memory", grouped(size_)));
    }
  }
}

RingMapping::~RingMapping() { munmap(data_, size_); }

}  // namespace cuvis_cuda::impl
