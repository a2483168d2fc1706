#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "interpreter.hpp"

namespace cuvis_cuda::python {
namespace {

// The fields of the package's Step, in their order.
using StepFields =
    std::tuple<std::string, Rows, std::vector<double>, std::vector<double>, std::vector<double>,
               std::vector<std::string>, uint64_t, uint64_t, uint64_t, std::optional<double>>;

StepKind kind_named(const std::string& name) {
  for (int kind = CUVIS_CUDA_STEP_ABSORBANCE; kind <= CUVIS_CUDA_STEP_ARGMIN; ++kind) {
    if (name == step_name(StepKind{kind})) return StepKind{kind};
  }
  fail(ErrorKind::kArgument, "'" + name + "' is no kind of step");
}

void append_step(const Steps& chain, StepFields fields) {
  chain.append(
      std::apply([](const std::string& kind,
                    auto&... others) { return Step{kind_named(kind), std::move(others)...}; },
                 fields));
}

std::vector<StepFields> fields_of(const Steps& chain) {
  std::vector<StepFields> all;
  for (uint64_t index = 0; index < chain.size(); ++index) {
    const Step step = chain.at(index);
    all.emplace_back(step_name(step.kind), step.values, step.bias, step.wavelengths, step.fwhm,
                     step.names, step.window, step.order, step.derivative, step.threshold);
  }
  return all;
}

}  // namespace

void bind_steps(nb::module_& module) {
  nb::class_<Steps>(module, "Steps")
      .def("__init__", [](Steps* self) { new (self) Steps(std::vector<Step>{}); })
      .def("append", append_step)
      .def("fields", fields_of)
      .def("save", &Steps::save, nb::call_guard<GilReleased>());
  module.def("load_steps", Steps::load, nb::call_guard<GilReleased>());
}

}  // namespace cuvis_cuda::python
