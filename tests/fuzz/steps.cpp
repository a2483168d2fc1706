// A file of steps is read, written and read again.
#include "convert/steps/steps_file.hpp"
#include "fuzz/targets.hpp"

namespace cuvis_cuda::impl::fuzz {
namespace {

void read_steps(std::string_view input) {
  const std::string saved = format_steps(parse_steps(input, "x.json")->steps());
  std::string again;
  try {
    again = format_steps(parse_steps(saved, "x.json")->steps());
  } catch (const Error& error) {
    again = error.what();
  }
  promise(again == saved, "a saved chain reads back the same");
}

Inputs steps_seeds() {
  return {R"({"format": "cuvis_cuda steps", "version": 1, "steps": [
    {"step": "savitzky_golay", "window": 15, "order": 3, "derivative": 1},
    {"step": "resample", "wavelengths": [670, 8e2], "fwhm": [20, 30.5]},
    {"step": "matrix", "values": [[1, -1], [-1, 1]], "bias": [0, 0.5], "names": null},
    {"step": "argmax", "threshold": 0.25, "names": ["\u00d6l\n", "\ud83c\udf3f"]}]})"};
}

}  // namespace

const Target kSteps{"steps", read_steps, steps_seeds};

}  // namespace cuvis_cuda::impl::fuzz
