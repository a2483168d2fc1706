#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "cube/description.hpp"
#include "picture/bands.hpp"
#include "picture/png_file.hpp"

namespace cli {

// A PNG picture of an image. It collects its samples while the image is downloaded in chunks.
class Picture {
 public:
  // Throws if the path cannot be written, before any work is done.
  Picture(const Description& image, std::string path);

  // Takes the image's next bytes, a whole number of elements.
  void add(std::span<const std::byte> chunk);
  void save();

  // "x.png, bands 74, 51, 29 (642, 550, 462 nm)".
  std::string summary() const;
  Json json() const;

 private:
  std::vector<uint64_t> band_numbers() const;

  Description image_;
  PngFile file_;
  Bands bands_;
  // A very large image gives every step-th pixel of every step-th line.
  uint64_t step_;
  uint64_t width_;
  uint64_t height_;
  std::vector<std::vector<double>> planes_;
  uint64_t elements_seen_ = 0;
};

}  // namespace cli
