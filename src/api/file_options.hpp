#pragma once

#include "api/boundary.hpp"
#include "io/load.hpp"

// The C API's options for loads and saves, in the terms of src/io.
namespace cuvis_cuda::impl {

template <class Options>
ProgressCallback progress_of(const Options& options, std::string_view path) {
  if (options.progress == nullptr) return {};
  return cancellable(options.progress, options.progress_user,
                     format_text("{} was cancelled after", path), " bytes");
}

inline WindowRequest window_of(const cuvis_cuda_load_options_t& options) {
  if (options.reserved != 0) fail(CUVIS_CUDA_ERROR_ARGUMENT, "i_pOptions->reserved is not 0");
  if (options.layout > CUVIS_CUDA_LAYOUT_BSQ)
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "{} is not a layout; use a cuvis_cuda_layout_t",
         options.layout);
  return {.crop = {options.first_column, options.first_line, options.columns, options.lines},
          .bands = read_options(options.bands, "bands"),
          .layout = static_cast<int32_t>(options.layout)};
}

inline SaveSettings settings_of(const cuvis_cuda_save_options_t& options) {
  if (options.compression > CUVIS_CUDA_COMPRESSION_DEFLATE) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "{} is not a compression; use a cuvis_cuda_compression_t",
         options.compression);
  }
  return {.axes = axes_if_given(options.axes),
          .is_compressed = options.compression == CUVIS_CUDA_COMPRESSION_DEFLATE};
}

}  // namespace cuvis_cuda::impl
