#include "io/tiff/format.hpp"

#include "io/tiff/reader.hpp"
#include "io/tiff/sidecars.hpp"
#include "io/tiff/writer.hpp"

namespace cuvis_cuda::impl::tiff {
namespace {

using namespace std::string_view_literals;

// The TIFF implementation of FileFormat.
class Format : public FileFormat {
 public:
  Format()
      : FileFormat({.name = kFormatName,
                    .signatures = {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv},
                    .extensions = {".tif", ".tiff"},
                    .takes_axes = true,
                    .can_compress = true}) {}

  std::unique_ptr<CubeReader> open(const std::string& path,
                                   const std::optional<Axes>& axes) const override {
    return open_reader(InputFile(path), axes);
  }

  Geometry stored_geometry(const Geometry& image, const SaveSettings& /*settings*/) const override {
    Geometry stored = image;
    if (image.layout == CUVIS_CUDA_LAYOUT_BIL) stored.layout = CUVIS_CUDA_LAYOUT_BIP;
    return stored;
  }

  std::unique_ptr<CubeWriter> create(const std::string& path, std::span<const ImageToSave> images,
                                     const SaveSettings& settings,
                                     const WhileWaiting& while_waiting) const override {
    if (settings.axes) {
      fail(CUVIS_CUDA_ERROR_ARGUMENT,
           "{} is TIFF, which takes its order from the image's layout; leave out the axes", path);
    }
    return create_writer(path, *images.front().description, settings.is_compressed, while_waiting);
  }

  std::vector<std::string> paths_of_save(const std::string& path) const override {
    std::vector<std::string> paths = stale_sidecars_of(path);
    paths.push_back(path);
    return paths;
  }
};

}  // namespace

const FileFormat& file_format() {
  // Never destroyed, since another thread may load while the process exits.
  static const auto* const kFormat = new Format;
  return *kFormat;
}

}  // namespace cuvis_cuda::impl::tiff
