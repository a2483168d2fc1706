#pragma once

#include <cstdint>
#include <list>
#include <span>
#include <string>

#include "os/output_file.hpp"

namespace cli {

// A PNG file that appears at its path only once it is complete.
class PngFile {
 public:
  // Throws if the path cannot be written.
  explicit PngFile(std::string path);

  const std::string& path() const { return path_; }
  // Writes 8-bit grey or RGB pixels, and replaces the file at the path. Call it once.
  void write(std::span<const uint8_t> pixels, uint64_t width, uint64_t height, bool is_grey);

 private:
  std::string path_;
  // One file, in the list that OutputFile::publish() takes.
  std::list<cuvis_cuda::impl::OutputFile> files_;
};

}  // namespace cli
