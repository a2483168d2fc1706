#pragma once

#include "convert/source_file.hpp"
#include "io/format.hpp"
#include "io/progress.hpp"

namespace cuvis_cuda::impl {

// What to load of a file. The lines and bands are the cube's; companions are loaded whole.
struct LoadRequest {
  int backend;
  Crop lines;
  cuvis_cuda_bands_t bands;
  bool cube_only;
};

// Loads a cube as BIP, and then its companions. No GPU work on them is pending on return.
std::vector<KeyedImage> load_images(const std::string& path, Device& device,
                                    const LoadRequest& request, const ProgressCallback& progress);

// Opens a file for a conversion, which reads the parts that it needs.
SourceFile open_source_file(const std::string& path);
SourceFile as_source_file(const std::string& path, const std::shared_ptr<const CubeReader>& reader);

}  // namespace cuvis_cuda::impl
