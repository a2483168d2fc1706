#include "io/envi/format.hpp"

#include "io/envi/open.hpp"
#include "io/envi/save_plan.hpp"
#include "io/envi/writer.hpp"

namespace cuvis_cuda::impl::envi {
namespace {

// ENVI's implementation of FileFormat.
class Format : public FileFormat {
 public:
  bool recognizes(const std::string& /*path*/) const override { return true; }

  std::unique_ptr<CubeReader> open(const std::string& path) const override {
    return open_reader(path);
  }

  bool can_store(int32_t element_format) const override {
    return element_format != CUVIS_CUDA_FORMAT_FLOAT16;
  }

  std::unique_ptr<CubeWriter> create(const std::string& path, std::span<const ImageToSave> images,
                                     StaleCompanions stale,
                                     const WhileWaiting& while_waiting) const override {
    return std::make_unique<Writer>(path, images, stale, while_waiting);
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

}  // namespace cuvis_cuda::impl::envi
