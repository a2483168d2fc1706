#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <span>
#include <string>
#include <utility>

#include "base/immovable.hpp"
#include "os/file_descriptor.hpp"
#include "os/folder.hpp"

namespace cuvis_cuda::impl {

// A rename would replace such a file without asking.
void require_not_write_protected(const std::string& path);

// A file that is written out of sight, and leaves no trace unless it is published. It has the
// permissions of the file that it will replace, or else those that the umask gives.
class OutputFile : Immovable {
 public:
  // The caller holds the lock on the folder, since a publisher sets the former file aside.
  OutputFile(std::string path, uint64_t size);

  // Stands for no file at all: to publish it removes the file that has the name.
  struct Removal {};
  OutputFile(std::string path, Removal /*unused*/) : path_(std::move(path)) {}

  // Finds a full disk before the work is done.
  void reserve_space() const;
  // Many threads may write at once.
  void write(uint64_t offset, std::span<const std::byte> bytes) const;

  // Gives all the files, which share a folder, their names, or else none. The files that they
  // replace go first, last to first, and the new ones come first to last: so old and new never lie
  // side by side, and each file is only ever seen together with those before it.
  static void publish(std::list<OutputFile>& files, const WhileWaiting& while_waiting);

 private:
  // A name in the same folder, whose file is removed at the end of the scope.
  struct HiddenName : Immovable {
    ~HiddenName();
    std::string path;
  };

  void create(unsigned mode);
  void finish_writing();
  void set_former_aside();
  void take_name();
  void withdraw();
  bool restore_former();

  std::string path_;
  uint64_t size_ = 0;
  HiddenName draft_;
  HiddenName former_;
  FileDescriptor descriptor_;
  bool named_ = false;
};

}  // namespace cuvis_cuda::impl
