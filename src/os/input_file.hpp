#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "base/immovable.hpp"
#include "os/file_descriptor.hpp"
#include "os/folder.hpp"

namespace cuvis_cuda::impl {

// A regular file that many threads may read at once.
class InputFile {
 public:
  explicit InputFile(const std::string& path);
  InputFile(FileDescriptor descriptor, std::string name);

  const std::string& name() const { return name_; }
  uint64_t size() const { return as_opened_.size; }
  // Fills the whole target, or throws.
  void read(uint64_t offset, std::span<std::byte> target) const;
  // Refuses a file longer than the limit before reading it.
  std::string read_all(uint64_t limit) const;
  // Throws if the file's size or modification time has changed since it was opened. Renaming or
  // replacing it is no change, since the open file keeps its contents.
  void require_unchanged() const;
  // Whether that byte can be read without waiting for the disk. True where the system cannot tell.
  bool is_cached(uint64_t offset) const;

 private:
  friend class FileMapping;

  FileDescriptor descriptor_;
  std::string name_;
  FileStatus as_opened_;
};

// A read-only mapping of a whole file, for reads at random places. Touching a page that the file no
// longer has raises SIGBUS, so check the file's size first.
class FileMapping : Immovable {
 public:
  // Also turns off reading ahead for the file's plain reads.
  explicit FileMapping(const InputFile& file);
  ~FileMapping();

  // Null if the file could not be mapped, as under a limit on the address space.
  const std::byte* data() const { return data_; }

 private:
  std::byte* data_ = nullptr;
  uint64_t size_;
};

[[noreturn]] void fail_as_changed(const std::string& path);

}  // namespace cuvis_cuda::impl
