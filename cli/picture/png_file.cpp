#include "picture/png_file.hpp"

#include <png.h>

#include <filesystem>
#include <utility>
#include <vector>

#include "common/failure.hpp"

namespace cli {

PngFile::PngFile(std::string path) : path_(std::move(path)) {
  namespace fs = std::filesystem;
  if (fs::exists(path_) && !fs::is_regular_file(path_)) {
    throw Failure("argument", format_text("cannot write {}: it is not a regular file", path_));
  }
  // A symbolic link stays, and its target is replaced. The size is not known yet.
  files_.emplace_back(fs::is_symlink(path_) ? fs::weakly_canonical(path_).string() : path_, 0);
}

void PngFile::write(const cuvis_cuda::Buffer& preview) {
  const cuvis_cuda::Geometry geometry = preview.geometry();
  png_image png{.version = PNG_IMAGE_VERSION,
                .width = static_cast<png_uint_32>(geometry.width),
                .height = static_cast<png_uint_32>(geometry.height),
                .format = geometry.channels == 1 ? PNG_FORMAT_GRAY : PNG_FORMAT_RGB};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
  std::vector<std::byte> encoded(size);
  if (png_image_write_to_memory(&png, encoded.data(), &size, 0, preview.data(), 0, nullptr) == 0) {
    throw Failure("system", format_text("cannot write {}: {}", path_, std::data(png.message)));
  }
  files_.front().write(0, std::span(encoded).first(size));
  cuvis_cuda::impl::OutputFile::publish(files_, [] {});
}

}  // namespace cli
