#pragma once

#include <cstdint>

#include "cuvis_cuda.h"

namespace cuvis_cuda::impl {

// The size that each struct with a `struct_size` had in the release that introduced it. Programs
// built against that release pass that size forever, so these are literals and never `sizeof`. A
// struct without an entry cannot be used in the C API: checked_size_of() fails to compile.
template <class Struct>
inline constexpr uint64_t kFirstSize = 0;

// clang-format off
template <> inline constexpr uint64_t kFirstSize<cuvis_cuda_bands_t> = 48;
template <> inline constexpr uint64_t kFirstSize<cuvis_cuda_channel_info_t> = 72;
template <> inline constexpr uint64_t kFirstSize<cuvis_cuda_conversion_options_t> = 120;
template <> inline constexpr uint64_t kFirstSize<cuvis_cuda_device_properties_t> = 336;
template <> inline constexpr uint64_t kFirstSize<cuvis_cuda_file_info_t> = 48;
template <> inline constexpr uint64_t kFirstSize<cuvis_cuda_frame_info_t> = 56;
template <> inline constexpr uint64_t kFirstSize<cuvis_cuda_function_attributes_t> = 48;
template <> inline constexpr uint64_t kFirstSize<cuvis_cuda_image_description_t> = 64;
template <> inline constexpr uint64_t kFirstSize<cuvis_cuda_ipc_info_t> = 16;
template <> inline constexpr uint64_t kFirstSize<cuvis_cuda_jit_options_t> = 32;
template <> inline constexpr uint64_t kFirstSize<cuvis_cuda_launch_t> = 48;
template <> inline constexpr uint64_t kFirstSize<cuvis_cuda_load_options_t> = 56;
template <> inline constexpr uint64_t kFirstSize<cuvis_cuda_mem_counters_t> = 48;
template <> inline constexpr uint64_t kFirstSize<cuvis_cuda_mem_info_t> = 32;
template <> inline constexpr uint64_t kFirstSize<cuvis_cuda_module_info_t> = 24;
template <> inline constexpr uint64_t kFirstSize<cuvis_cuda_open_options_t> = 24;
template <> inline constexpr uint64_t kFirstSize<cuvis_cuda_player_info_t> = 32;
template <> inline constexpr uint64_t kFirstSize<cuvis_cuda_player_options_t> = 88;
template <> inline constexpr uint64_t kFirstSize<cuvis_cuda_publish_options_t> = 40;
template <> inline constexpr uint64_t kFirstSize<cuvis_cuda_publisher_options_t> = 16;
template <> inline constexpr uint64_t kFirstSize<cuvis_cuda_recorder_info_t> = 112;
template <> inline constexpr uint64_t kFirstSize<cuvis_cuda_recorder_options_t> = 24;
template <> inline constexpr uint64_t kFirstSize<cuvis_cuda_save_options_t> = 32;
template <> inline constexpr uint64_t kFirstSize<cuvis_cuda_sizes_t> = 48;
template <> inline constexpr uint64_t kFirstSize<cuvis_cuda_step_t> = 104;
template <> inline constexpr uint64_t kFirstSize<cuvis_cuda_subscriber_counters_t> = 40;
template <> inline constexpr uint64_t kFirstSize<cuvis_cuda_subscriber_options_t> = 32;
// clang-format on

}  // namespace cuvis_cuda::impl
