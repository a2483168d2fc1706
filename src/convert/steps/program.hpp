#pragma once

#include "convert/steps/operation.hpp"
#include "convert/steps/pipeline.hpp"

namespace cuvis_cuda::impl {

// A StepProgram, and the bytes that have to be uploaded for its `start`.
struct CompiledSteps {
  StepProgram program;
  std::vector<std::byte> code;
};

// `has_white` says that the values are divided by a white reference before the steps, and
// `can_weigh_source` that the kernel carries out a SourceProjection and SourceTerms.
CompiledSteps compile_steps(const Pipeline& pipeline, bool has_white, bool can_weigh_source);

}  // namespace cuvis_cuda::impl
