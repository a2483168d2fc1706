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

// Throws for a write-protected file, which a rename would replace regardless of its permissions.
void require_not_write_protected(const std::string& path);

// An atomic file writer. The data goes to a temporary file, which publish() renames into place and
// which is otherwise deleted. It gets the permissions of the file that it replaces, or else those
// that the umask gives.
class OutputFile : Immovable {
 public:
  // The caller must hold lock_out_other_saves(), since another save's publish() briefly renames the
  // file whose permissions are copied here.
  OutputFile(std::string path, uint64_t size);

  // A tag for an OutputFile with no contents: publishing it deletes the file at the path.
  struct Removal {};
  OutputFile(std::string path, Removal /*unused*/) : path_(std::move(path)) {}

  // Preallocates the file, so that a full disk is reported before the work is done.
  void reserve_space() const;
  // Many threads may write at once.
  void write(uint64_t offset, std::span<const std::byte> bytes) const;

  // Renames all the files into place, or none on failure. They must be in one folder. First the old
  // files are moved away, from last to first, and then the new ones appear, from first to last. So
  // old and new files are never visible together, and a file is visible only if all before it are.
  static void publish(std::list<OutputFile>& files, const WhileWaiting& while_waiting);

 private:
  // The path of a hidden file in the same folder, which is deleted with this object.
  struct TemporaryPath : Immovable {
    ~TemporaryPath();
    std::string path;
  };

  void create(unsigned mode);
  void finish_writing();
  void back_up_old_file();
  void rename_into_place();
  void rename_over_path();
  void remove_new_file();
  bool restore_backup();

  std::string path_;
  uint64_t size_ = 0;
  TemporaryPath temporary_;
  TemporaryPath backup_;
  FileDescriptor descriptor_;
  bool is_in_place_ = false;
};

}  // namespace cuvis_cuda::impl
