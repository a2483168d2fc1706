#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "geometry/description.hpp"
#include "geometry/keys/file_type.hpp"
#include "io/envi/header.hpp"

namespace cuvis_cuda::impl::envi {

// How the elements are stored in the data file: geometry, offset and byte order.
struct Encoding {
  Geometry geometry;
  uint64_t offset = 0;
  bool big_endian = false;

  uint64_t file_size() const { return offset + geometry.bytes(); }
  // Whether the two encodings would give the same cube from the same file.
  bool reads_like(const Encoding& other) const;
};

Encoding read_encoding(const Header& header);

// Formats the header lines that describe little-endian data with no offset.
std::string format_encoding(const Geometry& geometry, std::string_view file_type);

}  // namespace cuvis_cuda::impl::envi
