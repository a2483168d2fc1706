#include "convert/steps/linear_map.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace cuvis_cuda::impl {
namespace {

// Folding takes about a second for this many products, and is not worth more.
constexpr uint64_t kMaxFoldingWork = uint64_t{1} << 30U;

uint64_t weight_count(const LinearMap& map) {
  uint64_t count = 0;
  for (const WeightRow& row : map.rows) count += row.weights.size();
  return count;
}

}  // namespace

WeightRow WeightRow::of(std::span<const double> all_weights, double bias) {
  size_t first = 0;
  size_t end = all_weights.size();
  while (end > 0 && all_weights[end - 1] == 0) --end;
  while (first < end && all_weights[first] == 0) ++first;
  const auto kept = all_weights.subspan(first, end - first);
  return {first, {kept.begin(), kept.end()}, bias};
}

bool LinearMap::is_diagonal() const {
  for (uint64_t index = 0; index < rows.size(); ++index) {
    const WeightRow& row = rows[index];
    if (!row.weights.empty() && (row.first != index || row.weights.size() > 1)) return false;
  }
  return rows.size() == inputs;
}

bool LinearMap::keeps_level() const {
  const auto sum_of = [](const WeightRow& row) {
    return std::accumulate(row.weights.begin(), row.weights.end(), 0.0);
  };
  const double level = sum_of(rows.front());
  return std::ranges::all_of(rows, [&](const WeightRow& row) {
    double size = std::abs(level);
    for (const double weight : row.weights) size += std::abs(weight);
    // A smaller difference is lost in a float32's rounding.
    return row.bias == rows.front().bias && std::abs(sum_of(row) - level) <= 1e-7 * size;
  });
}

std::optional<LinearMap> folded(const LinearMap& first, const LinearMap& second) {
  if (weight_count(second) * weight_count(first) / first.rows.size() > kMaxFoldingWork)
    return std::nullopt;
  LinearMap both{first.inputs};
  for (const WeightRow& row : second.rows) {
    std::vector<double> weights(first.inputs);
    double bias = row.bias;
    for (uint64_t between = row.first; between < row.end(); ++between) {
      const double factor = row.at(between);
      const WeightRow& inner = first.rows[between];
      bias += factor * inner.bias;
      for (uint64_t index = 0; index < inner.weights.size(); ++index)
        weights[inner.first + index] += factor * inner.weights[index];
    }
    both.rows.push_back(WeightRow::of(weights, bias));
  }
  if (weight_count(both) > 2 * (weight_count(first) + weight_count(second))) return std::nullopt;
  return both;
}

}  // namespace cuvis_cuda::impl
