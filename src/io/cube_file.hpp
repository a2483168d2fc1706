#pragma once

#include <functional>
#include <string>
#include <vector>

#include "image/measurement.hpp"
#include "image/selection.hpp"
#include "io/envi/envi.hpp"

// Moves a cube and its companion images between ENVI files and a device.
namespace cuvis_cuda::impl {

// Runs on the calling thread, and cancels by throwing.
using FileProgress = std::function<void(uint64_t done, uint64_t total)>;

struct LoadRequest {
  int backend;
  // Of the cube; its companions are loaded whole. The crop spans whole lines.
  Crop lines;
  cuvis_cuda_bands_t bands;
  bool cube_only;
};

// The cube comes first, interleaved by pixel. All the images are complete.
std::vector<KeyedImage> load_images(const std::string& path, Device& device,
                                    const LoadRequest& request, const FileProgress& progress);

// The first image is the file's cube.
void save_images(const std::string& path, std::vector<KeyedImage> images, StaleCompanions stale,
                 const FileProgress& progress);

}  // namespace cuvis_cuda::impl
