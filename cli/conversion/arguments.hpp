#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cuvis_cuda/convert.hpp"

namespace cli {

// A range of bands, lines or columns as the user writes it: counted from 1, both ends included.
struct IndexRange {
  uint64_t first = 1;
  // Unset if the range reaches to the end.
  std::optional<uint64_t> last;
};

// The white target's reflectance: either numbers, or the path of its certificate.
struct WhiteReflectance {
  std::vector<double> fractions;
  std::optional<std::string> certificate;
};

// The conversion options of `convert` and `publish`, before they are checked against any file.
struct ConversionArguments {
  std::optional<std::string> dark;
  std::optional<std::string> white;
  std::optional<std::string> white_dark;
  std::optional<WhiteReflectance> white_reflectance;
  std::vector<double> exposure_ratio;
  std::optional<std::string> steps;
  IndexRange columns;
  IndexRange lines;
  std::vector<IndexRange> band_numbers;
  std::pair<double, double> clamp{-HUGE_VAL, HUGE_VAL};
  // The remaining options, which the library takes as they are.
  cuvis_cuda::ConversionOptions options;
};

// Returns the arguments with the clamp in their library options. Throws a usage error if they
// contradict each other.
ConversionArguments checked(ConversionArguments arguments);

}  // namespace cli
