#pragma once

#include <list>
#include <string>

#include "cuvis_cuda/buffer.hpp"
#include "os/output_file.hpp"

namespace cli {

// A PNG file that appears at its path only once it is complete.
class PngFile {
 public:
  // Throws if the path cannot be written.
  explicit PngFile(std::string path);

  const std::string& path() const { return path_; }
  // Writes a preview's pixels, and replaces the file at the path. Call it once.
  void write(const cuvis_cuda::Buffer& preview);

 private:
  std::string path_;
  // One file, in the list that OutputFile::publish() takes.
  std::list<cuvis_cuda::impl::OutputFile> files_;
};

}  // namespace cli
