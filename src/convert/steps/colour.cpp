#include <algorithm>
#include <array>
#include <numeric>

#include "base/error.hpp"
#include "convert/steps/filters.hpp"

namespace cuvis_cuda::impl {
namespace {

constexpr size_t kFirstVisibleNm = 380;
constexpr size_t kTableStepNm = 5;
// The colour-matching functions x, y and z of the CIE 1931 2-degree observer, and the power of the
// illuminant D65, from 380 to 780 nm. Source: CIE 015, Colorimetry.
// NOLINTBEGIN(modernize-use-std-numbers): measurements that happen to be near constants
constexpr std::array<std::array<double, 4>, 81> kCieTable{
    {{0.0014, 0.0000, 0.0065, 49.98},  {0.0022, 0.0001, 0.0105, 52.31},
     {0.0042, 0.0001, 0.0201, 54.65},  {0.0076, 0.0002, 0.0362, 68.70},
     {0.0143, 0.0004, 0.0679, 82.75},  {0.0232, 0.0006, 0.1102, 87.12},
     {0.0435, 0.0012, 0.2074, 91.49},  {0.0776, 0.0022, 0.3713, 92.46},
     {0.1344, 0.0040, 0.6456, 93.43},  {0.2148, 0.0073, 1.0391, 90.06},
     {0.2839, 0.0116, 1.3856, 86.68},  {0.3285, 0.0168, 1.6230, 95.77},
     {0.3483, 0.0230, 1.7471, 104.86}, {0.3481, 0.0298, 1.7826, 110.94},
     {0.3362, 0.0380, 1.7721, 117.01}, {0.3187, 0.0480, 1.7441, 117.41},
     {0.2908, 0.0600, 1.6692, 117.81}, {0.2511, 0.0739, 1.5281, 116.34},
     {0.1954, 0.0910, 1.2876, 114.86}, {0.1421, 0.1126, 1.0419, 115.39},
     {0.0956, 0.1390, 0.8130, 115.92}, {0.0580, 0.1693, 0.6162, 112.37},
     {0.0320, 0.2080, 0.4652, 108.81}, {0.0147, 0.2586, 0.3533, 109.08},
     {0.0049, 0.3230, 0.2720, 109.35}, {0.0024, 0.4073, 0.2123, 108.58},
     {0.0093, 0.5030, 0.1582, 107.80}, {0.0291, 0.6082, 0.1117, 106.30},
     {0.0633, 0.7100, 0.0782, 104.79}, {0.1096, 0.7932, 0.0573, 106.24},
     {0.1655, 0.8620, 0.0422, 107.69}, {0.2257, 0.9149, 0.0298, 106.05},
     {0.2904, 0.9540, 0.0203, 104.41}, {0.3597, 0.9803, 0.0134, 104.22},
     {0.4334, 0.9950, 0.0087, 104.05}, {0.5121, 1.0000, 0.0057, 102.02},
     {0.5945, 0.9950, 0.0039, 100.00}, {0.6784, 0.9786, 0.0027, 98.17},
     {0.7621, 0.9520, 0.0021, 96.33},  {0.8425, 0.9154, 0.0018, 96.06},
     {0.9163, 0.8700, 0.0017, 95.79},  {0.9786, 0.8163, 0.0014, 92.24},
     {1.0263, 0.7570, 0.0011, 88.69},  {1.0567, 0.6949, 0.0010, 89.35},
     {1.0622, 0.6310, 0.0008, 90.01},  {1.0456, 0.5668, 0.0006, 89.80},
     {1.0026, 0.5030, 0.0003, 89.60},  {0.9384, 0.4412, 0.0002, 88.65},
     {0.8544, 0.3810, 0.0002, 87.70},  {0.7514, 0.3210, 0.0001, 85.49},
     {0.6424, 0.2650, 0.0000, 83.29},  {0.5419, 0.2170, 0.0000, 83.49},
     {0.4479, 0.1750, 0.0000, 83.70},  {0.3608, 0.1382, 0.0000, 81.86},
     {0.2835, 0.1070, -0.0000, 80.03}, {0.2187, 0.0816, 0.0000, 80.12},
     {0.1649, 0.0610, 0.0000, 80.21},  {0.1212, 0.0446, 0.0000, 81.25},
     {0.0874, 0.0320, 0.0000, 82.28},  {0.0636, 0.0232, 0.0000, 80.28},
     {0.0468, 0.0170, 0.0000, 78.28},  {0.0329, 0.0119, 0.0000, 74.00},
     {0.0227, 0.0082, 0.0000, 69.72},  {0.0158, 0.0057, 0.0000, 70.67},
     {0.0114, 0.0041, 0.0000, 71.61},  {0.0081, 0.0029, 0.0000, 72.98},
     {0.0058, 0.0021, 0.0000, 74.35},  {0.0041, 0.0015, 0.0000, 67.98},
     {0.0029, 0.0010, 0.0000, 61.60},  {0.0020, 0.0007, 0.0000, 65.74},
     {0.0014, 0.0005, 0.0000, 69.89},  {0.0010, 0.0004, 0.0000, 72.49},
     {0.0007, 0.0002, 0.0000, 75.09},  {0.0005, 0.0002, 0.0000, 69.34},
     {0.0003, 0.0001, 0.0000, 63.59},  {0.0002, 0.0001, 0.0000, 55.01},
     {0.0002, 0.0001, 0.0000, 46.42},  {0.0001, 0.0000, 0.0000, 56.61},
     {0.0001, 0.0000, 0.0000, 66.81},  {0.0001, 0.0000, 0.0000, 65.09},
     {0.0000, 0.0000, 0.0000, 63.38}}};
// NOLINTEND(modernize-use-std-numbers)

// Source: IEC 61966-2-1.
constexpr std::array<std::array<double, 3>, 3> kXyzToSrgb{
    {{3.2406, -1.5372, -0.4986}, {-0.9689, 1.8758, 0.0415}, {0.0557, -0.2040, 1.0570}}};
constexpr double kBlueNm = 460;
constexpr double kRedNm = 640;

// The response of one of sRGB's primaries to the reflectance at a wavelength.
double response_at(size_t nanometres, const std::array<double, 3>& primary) {
  const auto in_row = [&](size_t row) {
    const auto& [x, y, z, daylight] = kCieTable[std::min(row, kCieTable.size() - 1)];
    return daylight * (primary[0] * x + primary[1] * y + primary[2] * z);
  };
  const size_t row = (nanometres - kFirstVisibleNm) / kTableStepNm;
  const double share = static_cast<double>(nanometres % kTableStepNm) / kTableStepNm;
  return (1 - share) * in_row(row) + share * in_row(row + 1);
}

}  // namespace

// The integral has a term for each nanometre, so that narrow bands all count.
LinearMap linear_srgb(std::span<const double> wavelengths, double unit) {
  const auto [least, greatest] = std::ranges::minmax(wavelengths);
  if (least > kBlueNm || greatest < kRedNm) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "it needs {:g} to {:g} nm, and the bands before it lie from {:g} to {:g} nm", kBlueNm,
         kRedNm, least, greatest);
  }
  std::vector<double> visible((kCieTable.size() - 1) * kTableStepNm + 1);
  std::iota(visible.begin(), visible.end(), kFirstVisibleNm);
  const LinearMap sampling = interpolation(wavelengths, visible);
  LinearMap map{wavelengths.size()};
  for (const auto& primary : kXyzToSrgb) {
    std::vector<double> weights(wavelengths.size());
    for (size_t index = 0; index < visible.size(); ++index) {
      const double response = response_at(kFirstVisibleNm + index, primary);
      const WeightRow& row = sampling.rows[index];
      for (uint64_t band = row.first; band < row.end(); ++band)
        weights[band] += response * row.at(band);
    }
    const double white = std::accumulate(weights.begin(), weights.end(), 0.0) * unit;
    for (double& weight : weights) weight /= white;
    map.rows.push_back(WeightRow::of(weights));
  }
  return map;
}

}  // namespace cuvis_cuda::impl
