#pragma once

#include <optional>
#include <string>
#include <vector>

#include "geometry/description.hpp"

// The exposure times that cameras write into headers.
namespace cuvis_cuda::impl {

// One exposure time of a header. A camera with two detectors states two.
struct Exposure {
  std::string name;  // without its unit: "tint", "integration time"
  double value = 0;
  std::optional<double> unit;  // in seconds, if the header names it
  std::string text;            // for messages: "tint = 18"
};
using Exposures = std::vector<Exposure>;

// Finds the exposures in the keys, in the lines of the `description`, and in the comments.
Exposures exposures_of(const ImageDescription& image);

// The ratio of two images' exposures, with both sides as their headers give them.
struct ExposureRatio {
  double value = 1;
  const Exposure* dividend = nullptr;
  const Exposure* divisor = nullptr;
};

// Returns a ratio for each pair of exposures that can be compared: those of one name, or those
// whose units are both known. The result points into the arguments.
std::vector<ExposureRatio> ratios_between(const Exposures& dividends, const Exposures& divisors);

// Whether two ratios agree within 0.1%. Cameras round an exposure to their clock, and headers round
// it again.
bool is_same_ratio(double one, double other);

// Returns the first ratio that is not 1, if there is any.
std::optional<ExposureRatio> difference_between(const Exposures& one, const Exposures& other);

}  // namespace cuvis_cuda::impl
