#include "io/envi/format.hpp"

#include "io/envi/file_names.hpp"
#include "io/envi/open.hpp"
#include "io/envi/pairing.hpp"
#include "io/envi/save_plan.hpp"
#include "io/envi/writer.hpp"

namespace cuvis_cuda::impl::envi {
namespace {

// ENVI's implementation of FileFormat.
class Format : public FileFormat {
 public:
  Format() : FileFormat({.name = "ENVI", .has_companions = true}) {}

  std::unique_ptr<CubeReader> open(const std::string& path,
                                   const std::optional<Axes>& /*axes*/) const override {
    return open_reader(path);
  }

  Geometry stored_geometry(const Geometry& image, const SaveSettings& /*settings*/) const override {
    Geometry stored = image;
    if (image.format == CUVIS_CUDA_FORMAT_FLOAT16) stored.format = CUVIS_CUDA_FORMAT_FLOAT32;
    return stored;
  }

  std::unique_ptr<CubeWriter> create(const std::string& path, std::span<const ImageToSave> images,
                                     const SaveSettings& settings,
                                     const WhileWaiting& while_waiting) const override {
    return std::make_unique<Writer>(path, images, settings.stale, while_waiting);
  }

  std::vector<std::string> paths_of_save(const std::string& path) const override {
    return plan_save(path, {}).paths();
  }
};

}  // namespace

const FileFormat& file_format() {
  // Never destroyed, since another thread may load while the process exits.
  static const auto* const kFormat = new Format;
  return *kFormat;
}

bool is_described_data(const std::string& path) {
  if (is_never_data(path)) return false;
  auto header = find_header(path);
  if (!header) header = find_header(without_extension(path));
  const auto data = stat_file(path);
  return header && data && read_hints(*header).has_size(data->size);
}

}  // namespace cuvis_cuda::impl::envi
