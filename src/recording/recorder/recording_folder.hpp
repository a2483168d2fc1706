#pragma once

#include <string>

#include "base/immovable.hpp"
#include "os/file_descriptor.hpp"
#include "recording/file_names.hpp"

namespace cuvis_cuda::impl {

// The folder that a recorder writes to. It is locked against other recorders, and hands out names
// that are not taken.
class RecordingFolder : Immovable {
 public:
  // Creates the folder. Throws if it holds an earlier recording, unless `appends` is set.
  RecordingFolder(const std::string& path, bool appends);
  // Removes the folder if this object created it and it is still empty.
  ~RecordingFolder();

  // These return paths without an extension.
  std::string new_frame();
  std::string new_scan();
  // Empty if there is none.
  std::string last_scan() const;

  // Waits until the names of the folder's files are on the disk.
  void flush() const;

 private:
  explicit RecordingFolder(const std::string& path);
  void keep_other_recorders_out();

  std::string path_;
  bool is_new_ = false;
  FileDescriptor lock_;
  uint64_t last_frame_ = 0;
  uint64_t last_scan_ = 0;
};

}  // namespace cuvis_cuda::impl
