#pragma once

#include <optional>

#include "cubes.hpp"

// Chains of spectral steps through the C interface, and what they should give, in plain doubles.
namespace test {

struct StepData {
  int32_t kind = 0;
  std::vector<Numbers> values{};
  Numbers bias{};
  Numbers wavelengths{};
  Numbers fwhm{};
  std::vector<std::string> names{};
  uint64_t window = 0;
  uint64_t order = 0;
  uint64_t derivative = 0;
  std::optional<double> threshold{};

  bool operator==(const StepData&) const = default;
};
using StepList = std::vector<StepData>;

// Owns a chain's handle.
class Chain : public cc::Owner<Chain, cuvis_cuda_steps_free> {
 public:
  Chain() = default;
  explicit Chain(const StepList& steps);
  static Chain load(const std::string& path);

  StepList steps() const;
};

// `options` needs no struct_size.
cc::Conversion plan_steps(const cc::Description& source, const StepList& steps,
                          cuvis_cuda_conversion_options_t options = {});
cc::Buffer after_steps(const cc::Buffer& source, const StepList& steps,
                       const cuvis_cuda_conversion_options_t& options = {});

// For the steps that need no wavelengths and give no classes.
Numbers expected_after(Numbers spectrum, const StepList& steps);

}  // namespace test
