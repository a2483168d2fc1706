#include "io/npy/format.hpp"

#include <list>

#include "base/log.hpp"
#include "image/header_keys.hpp"
#include "io/npy/header.hpp"
#include "io/npy/reader.hpp"
#include "io/raw/raw_cube.hpp"

namespace cuvis_cuda::impl::npy {
namespace {

Axes axes_of(const SaveSettings& settings) { return settings.axes.value_or(Axes("hwc")); }

std::vector<uint64_t> shape_of(const Geometry& image, const Axes& axes, const std::string& path) {
  std::vector<uint64_t> shape;
  for (const char letter : axes.letters()) {
    const uint64_t side = letter == 'h' ? image.height : image.width;
    shape.push_back(letter == 'c' ? image.bands : side);
  }
  if (axes.is_transposed() || axes.geometry_of(shape, image.format) != image) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "{} cannot be saved with the axes \"{}\": the image is {}; give hwc, hcw or chw", path,
         axes.letters(), image.summary());
  }
  return shape;
}

// Lists what gives the values their meaning, and is lost since the format has only the array.
std::string lost_meaning_of(const ImageDescription& image) {
  std::string lost = image.wavelengths().empty() ? "" : "wavelengths";
  for (const auto& [key, value] : image.metadata()) {
    if (key == kNoDataKey || is_unit_key(key) || is_georeferencing_key(key))
      lost += (lost.empty() ? "" : ", ") + key;
  }
  return lost;
}

// A save of one array.
class Writer : public CubeWriter {
 public:
  Writer(const std::string& path, const ImageDescription& image, const Axes& axes,
         WhileWaiting while_waiting)
      : path_(path),
        geometry_(image.geometry()),
        header_(format_header(kind_of(geometry_.format), element_size(geometry_.format),
                              shape_of(geometry_, axes, path))),
        lost_(lost_meaning_of(image)),
        while_waiting_(std::move(while_waiting)) {
    {
      const FileDescriptor lock = lock_out_other_saves(path, while_waiting_);
      files_.emplace_back(path, header_.size() + geometry_.bytes());
    }
    files_.front().reserve_space();
    files_.front().write(0, std::as_bytes(std::span(header_)));
  }

  void write(size_t /*image*/, const LineBlock& block) override {
    write_raw_lines(files_.front(), header_.size(), geometry_, block);
  }

  void commit() override {
    OutputFile::publish(files_, while_waiting_);
    if (lost_.empty()) return;
    log_warning(format_text("{} holds the array alone, without its {}; ENVI and TIFF keep those",
                            path_, lost_));
  }

 private:
  std::string path_;
  Geometry geometry_;
  std::string header_;
  std::string lost_;
  WhileWaiting while_waiting_;
  std::list<OutputFile> files_;
};

// The .npy implementation of FileFormat.
class Format : public FileFormat {
 public:
  Format()
      : FileFormat({.name = "NPY",
                    .signatures = {kSignature},
                    .extensions = {".npy"},
                    .takes_axes = true}) {}

  std::unique_ptr<CubeReader> open(const std::string& path,
                                   const std::optional<Axes>& axes) const override {
    return open_reader(path, axes);
  }

  // The file cannot state its order, so by default it gets the one that a load assumes.
  Geometry stored_geometry(const Geometry& image, const SaveSettings& settings) const override {
    Geometry stored = image;
    stored.layout = axes_of(settings).layout();
    return stored;
  }

  std::unique_ptr<CubeWriter> create(const std::string& path, std::span<const ImageToSave> images,
                                     const SaveSettings& settings,
                                     const WhileWaiting& while_waiting) const override {
    return std::make_unique<Writer>(path, *images.front().description, axes_of(settings),
                                    while_waiting);
  }
};

}  // namespace

const FileFormat& file_format() {
  // Never destroyed, since another thread may load while the process exits.
  static const auto* const kFormat = new Format;
  return *kFormat;
}

}  // namespace cuvis_cuda::impl::npy
