#pragma once

#include "convert/source_file.hpp"
#include "io/format.hpp"
#include "io/progress.hpp"

namespace cuvis_cuda::impl {

// A window of a cube as a caller asks for it, and the layout that it is to have.
struct WindowRequest {
  Crop crop;
  cuvis_cuda_bands_t bands;
  int32_t layout;
};

// A window that has been checked against a file, and the description of the image that it becomes.
struct FilePart {
  const CubeReader* reader;
  Selection selection;
  std::shared_ptr<const ImageDescription> description;
};

// Its errors name the file as `path`.
FilePart part_of_cube(const CubeReader& reader, const std::string& path,
                      const WindowRequest& request);

// What to load of a file. The window is the cube's; companions are loaded whole.
struct LoadRequest {
  WindowRequest window;
  std::optional<Axes> axes;
  int backend;
  bool cube_only;
};

// Loads a cube, and then its companions. No GPU work on them is pending on return.
std::vector<KeyedImage> load_images(const std::string& path, Device& device,
                                    const LoadRequest& request, const ProgressCallback& progress);

// Opens a file for a conversion, which reads the parts that it needs.
SourceFile open_source_file(const std::string& path);
// The same for a dark or white reference. Of a scene with several bands, an array with two axes is
// a line in the scene's layout.
SourceFile open_reference_file(const std::string& path, const Geometry& scene);
SourceFile as_source_file(const std::string& path, const std::shared_ptr<const CubeReader>& reader);

}  // namespace cuvis_cuda::impl
