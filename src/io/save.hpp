#pragma once

#include "io/format.hpp"
#include "io/progress.hpp"

namespace cuvis_cuda::impl {

// Saves the first image as the cube, and the others as its companions. If that fails or is
// cancelled, the folder stays as it was.
void save_images(const std::string& path, std::vector<KeyedImage> images, StaleCompanions stale,
                 const ProgressCallback& progress);

// Whether a save to `save_path` would replace or remove a file of the cube at `cube_path`. Files
// are compared by inode, so links count.
bool would_replace(const std::string& save_path, const std::string& cube_path);

}  // namespace cuvis_cuda::impl
