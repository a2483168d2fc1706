#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace cuvis_cuda::impl {

// The weights of one result, for a run of neighbouring bands. All other bands have the weight 0.
struct WeightRow {
  uint64_t first = 0;
  std::vector<double> weights;
  double bias = 0;

  // Keeps the weights from the first to the last that is not 0.
  static WeightRow of(std::span<const double> all_weights, double bias = 0);

  uint64_t end() const { return first + weights.size(); }
  double at(uint64_t band) const {
    return band >= first && band < end() ? weights[band - first] : 0;
  }
};

// An affine map of a spectrum: a sparse matrix and a bias.
struct LinearMap {
  uint64_t inputs = 0;
  std::vector<WeightRow> rows;

  // Whether each result depends on no band but its own.
  bool is_diagonal() const;
  // Whether a constant spectrum stays constant.
  bool keeps_level() const;
};

// Returns one map that does the work of both, unless it would be much slower than the two, as it is
// when `first` reduces many bands to a few and `second` expands them again.
std::optional<LinearMap> folded(const LinearMap& first, const LinearMap& second);

}  // namespace cuvis_cuda::impl
