#include "os/input_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "os/system_error.hpp"

namespace cuvis_cuda::impl {
namespace {

FileDescriptor open_for_reading(const std::string& path) {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  auto descriptor = FileDescriptor::open(path, O_RDONLY | O_NONBLOCK);
  if (!descriptor) fail_system("cannot open {}", path);
  return descriptor;
}

}  // namespace

InputFile::InputFile(const std::string& path) : InputFile(open_for_reading(path), path) {}

InputFile::InputFile(FileDescriptor descriptor, std::string name)
    : descriptor_(std::move(descriptor)), name_(std::move(name)) {
  if (const auto facts = stat_file(descriptor_)) {
    as_opened_ = *facts;
    return;
  }
  struct stat status{};
  if (fstat(descriptor_.get(), &status) != 0) fail_system("cannot examine {}", name_);
  fail_as_no_file(name_, status.st_mode);
}

void InputFile::read(uint64_t offset, std::span<std::byte> target) const {
  while (!target.empty()) {
    const ssize_t count = retry_on_eintr([&] {
      return pread(descriptor_.get(), target.data(), target.size(), static_cast<off_t>(offset));
    });
    if (count < 0) fail_system("cannot read {}", name_);
    if (count == 0) {
      fail(CUVIS_CUDA_ERROR_DAMAGED, "{} ends before byte {}; it was cut short while being read",
           name_, grouped(offset + 1));
    }
    offset += static_cast<uint64_t>(count);
    target = target.subspan(static_cast<size_t>(count));
  }
}

std::string InputFile::read_all(uint64_t limit) const {
  if (size() > limit) {
    fail(CUVIS_CUDA_ERROR_LIMIT, "{} holds {} bytes, and the limit is {}", name_, grouped(size()),
         grouped(limit));
  }
  std::string contents(size(), '\0');
  read(0, std::as_writable_bytes(std::span(contents)));
  return contents;
}

void InputFile::require_unchanged() const {
  if (stat_file(descriptor_) != as_opened_) fail_as_changed(name_);
}

bool InputFile::is_cached(uint64_t offset) const {
  char byte = 0;
  const iovec target{&byte, 1};
  return preadv2(descriptor_.get(), &target, 1, static_cast<off_t>(offset), RWF_NOWAIT) >= 0 ||
         errno != EAGAIN;
}

FileMapping::FileMapping(const InputFile& file) : size_(file.size()) {
  posix_fadvise(file.descriptor_.get(), 0, 0, POSIX_FADV_RANDOM);
  void* start = mmap(nullptr, size_, PROT_READ, MAP_SHARED, file.descriptor_.get(), 0);
  if (start == MAP_FAILED) return;
  data_ = static_cast<std::byte*>(start);
  madvise(data_, size_, MADV_RANDOM);
}

FileMapping::~FileMapping() {
  if (data_ != nullptr) munmap(data_, size_);
}

void fail_as_changed(const std::string& path) {
  fail(CUVIS_CUDA_ERROR_SYSTEM, "{} changed while it was being read; load it again", path);
}

}  // namespace cuvis_cuda::impl
