#pragma once

#include <string>
#include <vector>

#include "os/input_file.hpp"

// The header of NumPy's .npy format, versions 1 to 3: a signature, a length and a Python
// dictionary.
namespace cuvis_cuda::impl::npy {

constexpr std::string_view kSignature = "\x93NUMPY";

struct Header {
  char kind = 0;  // NumPy's letter: b, i, u or f
  uint64_t item_bytes = 0;
  bool big_endian = false;
  bool fortran_order = false;
  std::vector<uint64_t> shape;
  uint64_t data_offset = 0;
};

// Throws unless the file holds a plain array of real numbers. It does not look at the data.
Header read_header(const InputFile& file);

// For a little-endian array in C's order.
std::string format_header(char kind, uint64_t item_bytes, const std::vector<uint64_t>& shape);

// As Python prints it: "(3, 4)".
std::string format_shape(const std::vector<uint64_t>& shape);

}  // namespace cuvis_cuda::impl::npy
