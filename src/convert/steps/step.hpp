#pragma once

#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/immovable.hpp"
#include "cuvis_cuda/steps.h"

namespace cuvis_cuda::impl {

constexpr uint64_t kMaxSteps = 64;
constexpr uint64_t kMaxStepBands = 4096;
constexpr uint64_t kMaxStepNumbers = uint64_t{1} << 22U;
constexpr uint64_t kMaxStepNameBytes = 255;

// One spectral step as the user gave it, with the fields of cuvis_cuda_step_t. An empty list is one
// that was not given.
struct Step {
  int32_t kind = 0;
  uint64_t columns = 0;
  std::vector<double> values;
  std::vector<double> bias;
  std::vector<double> wavelengths;
  std::vector<double> fwhm;
  std::vector<std::string> names;
  uint64_t window = 0;
  uint64_t order = 0;
  uint64_t derivative = 0;
  std::optional<double> threshold;

  bool operator==(const Step&) const = default;

  // The length of the first list that is given, where `values` counts its rows.
  uint64_t rows() const;
  bool gives_classes() const {
    return kind == CUVIS_CUDA_STEP_ARGMAX || kind == CUVIS_CUDA_STEP_ARGMIN;
  }
};

// Throws for an unknown kind.
const char* step_kind_name(int32_t kind);
std::optional<int32_t> step_kind_named(std::string_view name);

// Rethrows the current Error with the step in front of its message: "step 2 (snv): ...".
[[noreturn]] void blame_step(uint64_t index, int32_t kind);

// What a CUVIS_CUDA_STEPS handle refers to: a list of steps, each of which is valid in itself.
// Steps are only ever appended, and never move, so callers may keep pointers into them.
class StepChain : Immovable {
 public:
  void append(Step step);
  void append(const cuvis_cuda_step_t& given);

  uint64_t size() const;
  std::vector<Step> steps() const;
  // Returns the C API's struct, which points into this object.
  cuvis_cuda_step_t for_c(uint64_t index) const;

 private:
  struct Entry {
    Step step;
    std::vector<const char*> names_for_c;
  };

  mutable std::mutex mutex_;
  std::deque<Entry> entries_;
  uint64_t numbers_ = 0;
};

}  // namespace cuvis_cuda::impl
