#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "command.hpp"
#include "cuvis_cuda/convert.hpp"

namespace cli {

// Bands, lines or columns as the user names them: counted from 1, with both ends included.
struct Span {
  uint64_t first = 1;
  // Without one it reaches to the end.
  std::optional<uint64_t> last;
};

// A conversion as the command line asks for it, before any file is known.
struct Request {
  // Throws if an option is malformed, or contradicts another.
  explicit Request(const Arguments& arguments);

  bool is_empty = true;
  std::optional<std::string> dark;
  std::optional<std::string> white;
  Span columns;
  Span lines;
  std::vector<Span> band_numbers;
  // All that needs no file to make sense of.
  cuvis_cuda::ConversionOptions options;
};

std::vector<Option> with_conversion_options(std::vector<Option> options);

}  // namespace cli
