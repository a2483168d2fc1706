#pragma once

#include <memory>

#include "convert/steps/step.hpp"

// The JSON file that stores a chain of steps. Users keep such files, so every release reads all
// earlier versions.
namespace cuvis_cuda::impl {

// `path` is only for messages.
std::shared_ptr<StepChain> parse_steps(std::string_view text, const std::string& path);
std::string format_steps(const std::vector<Step>& steps);

std::shared_ptr<StepChain> load_steps(const std::string& path);
void save_steps(const StepChain& chain, const std::string& path);

}  // namespace cuvis_cuda::impl
