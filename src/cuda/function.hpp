#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "cuda/module.hpp"

namespace cuvis_cuda::impl {

// A kernel of a loaded module, with the limits for launching it.
class Function {
 public:
  Function(std::shared_ptr<Module> module, const char* name);

  const cuvis_cuda_function_attributes_t& attributes() const { return attributes_; }
  uint64_t max_shared_bytes() const { return max_shared_bytes_; }
  // Validates the launch first, since the driver's error would not say which limit was exceeded.
  void launch(const cuvis_cuda_launch_t& launch, std::span<const void* const> arguments) const;

 private:
  using Extents = std::array<uint32_t, 3>;

  void check_shape(const Extents& grid, const Extents& block, uint64_t shared_bytes) const;
  void check_arguments(std::span<const void* const> arguments) const;

  std::shared_ptr<Module> module_;
  std::string name_;
  CUfunction handle_;
  cuvis_cuda_function_attributes_t attributes_{};
  std::optional<size_t> parameters_;  // unknown to a driver before 12.4
  Extents max_grid_{};
  Extents max_block_{};
  uint64_t max_shared_bytes_ = 0;
};

}  // namespace cuvis_cuda::impl
