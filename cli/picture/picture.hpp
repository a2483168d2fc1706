#pragma once

#include <string>

#include "cube/description.hpp"
#include "cuvis_cuda/convert.hpp"
#include "picture/png_file.hpp"

namespace cli {

// The library's preview of an image, on its way to a PNG file. It does not hold on to the image.
class Picture {
 public:
  // Throws if the path cannot be written, before any work is done.
  Picture(const cuvis_cuda::Buffer& image, std::string path);

  void save() { file_.write(preview_.image); }

  // "x.png, 43 x 31, from bands 74, 51, 29 (642, 550, 462 nm)".
  std::string summary() const;
  Json json() const;

 private:
  PngFile file_;
  std::vector<double> wavelengths_;
  cuvis_cuda::Preview preview_;
  bool is_class_map_;
};

}  // namespace cli
