#pragma once

#include <functional>
#include <string>

#include "image/convert/selection.hpp"
#include "memory/buffer.hpp"

// Moves a cube between an ENVI file and a device.
namespace cuvis_cuda::impl {

// Runs on the calling thread, and cancels by throwing.
using FileProgress = std::function<void(uint64_t done, uint64_t total)>;

// The cube is interleaved by pixel, and complete. The crop spans whole lines.
std::shared_ptr<Buffer> load_cube(const std::string& path, Device& device, int backend,
                                  const Crop& lines, const cuvis_cuda_bands_t& bands,
                                  const FileProgress& progress);

void save_cube(const std::string& path, const Buffer& given, const FileProgress& progress);

}  // namespace cuvis_cuda::impl
