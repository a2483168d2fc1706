#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "geometry/description.hpp"
#include "geometry/keys/file_type.hpp"
#include "io/envi/header.hpp"

namespace cuvis_cuda::impl::envi {

// How the elements lie in the data file.
struct Encoding {
  Geometry geometry;
  uint64_t offset = 0;
  bool big_endian = false;

  uint64_t file_size() const { return offset + geometry.bytes(); }
  // Whether both make the same cube of one file.
  bool reads_like(const Encoding& other) const;
};

Encoding read_encoding(const Header& header);

// The lines of a header for little-endian data with no offset.
std::string format_encoding(const Geometry& geometry, std::string_view file_type);

}  // namespace cuvis_cuda::impl::envi
