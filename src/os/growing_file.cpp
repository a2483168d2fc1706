#include "os/growing_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "base/bytes.hpp"
#include "os/system_error.hpp"
#include "os/thread.hpp"

namespace cuvis_cuda::impl {
namespace {

constexpr uint64_t kWriteBackStep = 8 * kMiB;
constexpr uint64_t kEndWriteBack = UINT64_MAX;

}  // namespace

GrowingFile::GrowingFile(std::string path)
    : path_(std::move(path)),
      descriptor_(FileDescriptor::open(path_, O_WRONLY | O_CREAT | O_EXCL, 0666)) {
  if (!descriptor_) fail_system("cannot create {}", path_);
}

GrowingFile::GrowingFile(std::string path, uint64_t size)
    : path_(std::move(path)), descriptor_(FileDescriptor::open(path_, O_WRONLY)) {
  if (!descriptor_) fail_system("cannot write {}", path_);
  truncate(size);
}

GrowingFile::~GrowingFile() {
  if (!write_back_thread_.joinable()) return;
  write_back_until_ = kEndWriteBack;
  write_back_until_.notify_one();
  write_back_thread_.join();
}

uint64_t GrowingFile::write_some(uint64_t offset, std::span<const std::byte> bytes) const {
  const ssize_t count = retry_on_eintr([&] {
    return pwrite(descriptor_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
  });
  if (count < 0) fail_system("cannot write {}", path_);
  return static_cast<uint64_t>(count);
}

void GrowingFile::append(std::span<const std::byte> bytes) {
  for (const uint64_t start = size_; size_ - start < bytes.size();) {
    size_ += write_some(size_, bytes.subspan(size_ - start));
  }
  const uint64_t whole_steps = size_ / kWriteBackStep * kWriteBackStep;
  if (whole_steps <= write_back_until_) return;
  write_back_until_ = whole_steps;
  write_back_until_.notify_one();
  if (!write_back_thread_.joinable()) {
    write_back_thread_ = start_thread("cuvis-writeback", [this] { write_back(); });
  }
}

void GrowingFile::overwrite(uint64_t offset, std::span<const std::byte> bytes) const {
  for (uint64_t done = 0; done < bytes.size();) {
    done += write_some(offset + done, bytes.subspan(done));
  }
}

void GrowingFile::truncate(uint64_t size) {
  if (retry_on_eintr([&] { return ftruncate(descriptor_.get(), static_cast<off_t>(size)); }) != 0) {
    fail_system("cannot write {}", path_);
  }
  size_ = size;
}

void GrowingFile::flush() const {
  if (retry_on_eintr([&] { return fsync(descriptor_.get()); }) != 0) {
    fail_system("cannot write {}", path_);
  }
}

// A failure here needs no report, since flush() meets it again.
void GrowingFile::write_back() {
  for (uint64_t done = 0;;) {
    write_back_until_.wait(done);
    const uint64_t until = write_back_until_;
    if (until == kEndWriteBack) return;
    sync_file_range(descriptor_.get(), static_cast<off_t>(done), static_cast<off_t>(until - done),
                    SYNC_FILE_RANGE_WRITE);
    done = until;
  }
}

}  // namespace cuvis_cuda::impl
