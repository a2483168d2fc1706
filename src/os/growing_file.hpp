#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <thread>

#include "base/immovable.hpp"
#include "os/file_descriptor.hpp"

namespace cuvis_cuda::impl {

// A file that is written in place under its final name, so that a kill keeps all that was written.
class GrowingFile : Immovable {
 public:
  // Creates the file, and throws if the name is taken.
  explicit GrowingFile(std::string path);
  // Opens an existing file, and cuts it to this size.
  GrowingFile(std::string path, uint64_t size);
  ~GrowingFile();

  uint64_t size() const { return size_; }
  // After a failure, size() counts the part that was written.
  void append(std::span<const std::byte> bytes);
  void overwrite(uint64_t offset, std::span<const std::byte> bytes) const;
  void truncate(uint64_t size);
  // Waits until the contents are on the disk.
  void flush() const;

 private:
  uint64_t write_some(uint64_t offset, std::span<const std::byte> bytes) const;
  void write_back();

  std::string path_;
  FileDescriptor descriptor_;
  uint64_t size_ = 0;
  // The kernel would begin writing to the disk only much later, and leave the whole file to
  // flush(). Starting that earlier can block, so a thread does it, up to the size that is stored
  // here.
  std::atomic<uint64_t> write_back_until_ = 0;
  std::thread write_back_thread_;
};

}  // namespace cuvis_cuda::impl
