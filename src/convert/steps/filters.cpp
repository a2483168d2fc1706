#include "convert/steps/filters.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.hpp"

namespace cuvis_cuda::impl {
namespace {

// The discrete Chebyshev polynomials, which are orthogonal on a filter's window. With them a
// least-squares fit needs no ill-conditioned system of equations.
class WindowPolynomials {
 public:
  WindowPolynomials(uint64_t window, uint64_t order) : window_(window), order_(order) {
    for (uint64_t band = 0; band < window; ++band) values_.push_back(at(band, 0));
  }

  // The weights that give the fitted polynomial's derivative at one band of the window.
  std::vector<double> weights_for(uint64_t band, uint64_t derivative) const {
    const std::vector<double> slopes = at(band, derivative);
    std::vector<double> weights(window_);
    auto squared_norm = static_cast<double>(window_);
    for (uint64_t degree = 0; degree <= order_; squared_norm *= recurrence_term(++degree)) {
      for (uint64_t index = 0; index < window_; ++index)
        weights[index] += slopes[degree] * values_[index][degree] / squared_norm;
    }
    return weights;
  }

 private:
  double recurrence_term(uint64_t degree) const {
    const auto square = static_cast<double>(degree * degree);
    return square * (static_cast<double>(window_ * window_) - square) / (16 * square - 4);
  }

  // A derivative of the polynomial of each degree.
  std::vector<double> at(uint64_t band, uint64_t derivative) const {
    const double x = static_cast<double>(band) - static_cast<double>(window_ - 1) / 2;
    std::vector<double> current(order_ + 1);
    for (uint64_t times = 0; times <= derivative; ++times) {
      const std::vector<double> lower = current;
      current[0] = times == 0 ? 1 : 0;
      for (uint64_t degree = 0; degree < order_; ++degree) {
        current[degree + 1] = x * current[degree] + static_cast<double>(times) * lower[degree] -
                              (degree == 0 ? 0 : recurrence_term(degree) * current[degree - 1]);
      }
    }
    return current;
  }

  uint64_t window_;
  uint64_t order_;
  std::vector<std::vector<double>> values_;
};

// A spectrum's bands in the order of their wavelengths.
class SortedBands {
 public:
  explicit SortedBands(std::span<const double> wavelengths) : bands_(wavelengths.size()) {
    std::iota(bands_.begin(), bands_.end(), 0);
    std::ranges::stable_sort(bands_, {}, [&](size_t band) { return wavelengths[band]; });
    for (const size_t band : bands_) sorted_.push_back(wavelengths[band]);
  }

  void require_in_range(double wavelength) const {
    // Headers round their wavelengths.
    constexpr double kSlack = 0.01;
    if (wavelength >= sorted_.front() - width_of(0) / 2 - kSlack &&
        wavelength <= sorted_.back() + width_of(sorted_.size() - 1) / 2 + kSlack) {
      return;
    }
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "{:g} nm was asked for, and the bands before it lie from {:g} to {:g} nm", wavelength,
         sorted_.front(), sorted_.back());
  }

  WeightRow interpolating(double wavelength) const {
    const auto above =
        static_cast<size_t>(std::ranges::upper_bound(sorted_, wavelength) - sorted_.begin());
    if (above == 0) return {bands_.front(), {1}};
    if (above == sorted_.size()) return {bands_.back(), {1}};
    const double share = (wavelength - sorted_[above - 1]) / (sorted_[above] - sorted_[above - 1]);
    std::vector<double> weights(bands_.size());
    weights[bands_[above - 1]] = 1 - share;
    weights[bands_[above]] = share;
    return WeightRow::of(weights);
  }

  WeightRow gaussian(double wavelength, double fwhm) const {
    std::vector<double> weights(bands_.size());
    double sum = 0;
    int count = 0;
    for (size_t rank = 0; rank < sorted_.size(); ++rank) {
      const double distance = std::abs(sorted_[rank] - wavelength);
      if (distance > 1.5 * fwhm) continue;
      const double weight = std::exp2(-4 * std::pow(distance / fwhm, 2)) * width_of(rank);
      weights[bands_[rank]] = weight;
      sum += weight;
      ++count;
    }
    if (count < 2 || sum == 0) return interpolating(wavelength);
    for (double& weight : weights) weight /= sum;
    return WeightRow::of(weights);
  }

 private:
  // The mean distance to a band's neighbours.
  double width_of(size_t rank) const {
    const size_t below = rank == 0 ? 0 : rank - 1;
    const size_t above = std::min(rank + 1, sorted_.size() - 1);
    return (sorted_[above] - sorted_[below]) / (above - below == 2 ? 2 : 1);
  }

  std::vector<size_t> bands_;
  std::vector<double> sorted_;
};

}  // namespace

LinearMap binning(uint64_t bands, uint64_t window) {
  LinearMap map{bands};
  for (uint64_t first = 0; first < bands; first += window) {
    const uint64_t count = std::min(window, bands - first);
    map.rows.push_back({first, std::vector(count, 1 / static_cast<double>(count))});
  }
  return map;
}

// Near an end the window stays inside the spectrum, and its polynomial is taken off centre.
LinearMap savitzky_golay(uint64_t bands, uint64_t window, uint64_t order, uint64_t derivative) {
  const WindowPolynomials polynomials(window, order);
  const uint64_t half = window / 2;
  const std::vector<double> centred = polynomials.weights_for(half, derivative);
  LinearMap map{bands};
  for (uint64_t band = 0; band < bands; ++band) {
    const uint64_t first = std::clamp(band, half, bands - 1 - half) - half;
    map.rows.push_back({first, band - first == half
                                   ? centred
                                   : polynomials.weights_for(band - first, derivative)});
  }
  return map;
}

LinearMap interpolation(std::span<const double> from, std::span<const double> to) {
  const SortedBands bands(from);
  LinearMap map{from.size()};
  for (const double wavelength : to) map.rows.push_back(bands.interpolating(wavelength));
  return map;
}

LinearMap resampling(std::span<const double> from, std::span<const double> to,
                     std::span<const double> fwhm) {
  const SortedBands bands(from);
  LinearMap map{from.size()};
  for (size_t index = 0; index < to.size(); ++index) {
    bands.require_in_range(to[index]);
    map.rows.push_back(fwhm.empty() ? bands.interpolating(to[index])
                                    : bands.gaussian(to[index], fwhm[index]));
  }
  return map;
}

}  // namespace cuvis_cuda::impl
