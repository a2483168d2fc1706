#include "shared_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "address_space.hpp"
#include "devices.hpp"

namespace simulated {
namespace {

off_t past_header(size_t offset) { return static_cast<off_t>(kPage + offset); }

}  // namespace

SharedFile::SharedFile(int file, bool is_imported) : file_(file), is_imported_(is_imported) {
  if (file < 0)
    throw Failure{errno == EBADF ? CUDA_ERROR_INVALID_VALUE : CUDA_ERROR_OPERATING_SYSTEM};
}

SharedFile::SharedFile(SharedFile&& other) noexcept
    : file_(std::exchange(other.file_, -1)),
      is_imported_(other.is_imported_),
      header_(other.header_) {}

SharedFile::~SharedFile() {
  if (file_ >= 0) close(file_);
}

SharedFile SharedFile::create(Content content, int device) {
  SharedFile file(memfd_create("simulated GPU memory", MFD_CLOEXEC), false);
  file.header_ = {content, random_id(), card_of(device)};
  require(pwrite(file.file_, &file.header_, sizeof(Header), 0) == sizeof(Header),
          CUDA_ERROR_OUT_OF_MEMORY);
  file.resize(0);
  return file;
}

// The real driver sets close-on-exec for a physical allocation, and forgets it for a pool.
int SharedFile::copy_for(Content content, int file) {
  return fcntl(file, content == kPool ? F_DUPFD : F_DUPFD_CLOEXEC, 0);
}

SharedFile SharedFile::import(Content content, void* os_handle, CUmemAllocationHandleType type) {
  require(type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR);
  SharedFile file(copy_for(content, static_cast<int>(address_of(os_handle))), true);
  require(pread(file.file_, &file.header_, sizeof(Header), 0) == sizeof(Header) &&
              file.header_.content == content,
          CUDA_ERROR_UNKNOWN);
  return file;
}

void SharedFile::export_to(void* os_handle, CUmemAllocationHandleType type) const {
  require(os_handle != nullptr && type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR &&
          !is_imported_);
  const int exported = copy_for(static_cast<Content>(header_.content), file_);
  require(exported >= 0, CUDA_ERROR_OPERATING_SYSTEM);
  *static_cast<int*>(os_handle) = exported;
}

int SharedFile::device() const { return device_of_card(static_cast<int>(header_.card)); }

size_t SharedFile::size() const {
  struct stat status{};
  if (fstat(file_, &status) != 0) misuse("one of the driver's own descriptors was closed");
  return static_cast<size_t>(status.st_size) - kPage;
}

void SharedFile::resize(size_t size) const {
  require(ftruncate(file_, past_header(size)) == 0, CUDA_ERROR_OUT_OF_MEMORY);
}

void SharedFile::discard(size_t offset, size_t size) const {
  fallocate(file_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, past_header(offset),
            static_cast<off_t>(size));
}

void SharedFile::map(CUdeviceptr start, size_t size, size_t offset) const {
  back_with_file(start, size, file_, kPage + offset);
  if (is_imported_) blank_if_asked(start, size);
}

}  // namespace simulated
