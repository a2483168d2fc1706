#pragma once

#include <mutex>

#include "io/load.hpp"
#include "os/input_file.hpp"

namespace cuvis_cuda::impl {

// A file that is parsed once, and from which many threads then read windows. It copies small
// windows from a mapping of the file, since a system call for each short row would take ten times
// as long.
class OpenFile : Immovable {
 public:
  OpenFile(std::string path, const std::optional<Axes>& axes);

  const std::string& path() const { return path_; }
  const std::shared_ptr<const CubeReader>& reader() const { return reader_; }

  // Both wait until the window has arrived.
  std::shared_ptr<Buffer> read(const WindowRequest& request, Device& device, int backend,
                               const ProgressCallback& progress) const;
  // An image gets the window in its own layout, and a plain buffer in the request's.
  void read_into(WindowRequest request, const Buffer& target,
                 const ProgressCallback& progress) const;

 private:
  void fill(const FilePart& part, const Buffer& target, const ProgressCallback& progress) const;
  bool suits_mapping(const Selection& window, uint64_t bytes) const;
  void copy_from_mapping(const FilePart& part, const Buffer& target) const;

  std::string path_;
  std::shared_ptr<const CubeReader> reader_;
  // Made for the first window, since a file that is only streamed should be read ahead.
  mutable std::once_flag is_mapped_;
  mutable std::unique_ptr<const FileMapping> mapping_;
};

}  // namespace cuvis_cuda::impl
