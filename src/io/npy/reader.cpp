#include "io/npy/reader.hpp"

#include <algorithm>
#include <utility>

#include "io/npy/header.hpp"
#include "io/raw/integer_cast.hpp"
#include "io/raw/raw_cube.hpp"

namespace cuvis_cuda::impl::npy {
namespace {

// A reader for an integer type that images lack. It delivers another that holds the same values.
class CastingReader : public RawReader {
 public:
  CastingReader(StoredCube cube, RawCube elements, IntegerType type)
      : RawReader(std::move(cube), std::move(elements)), type_(type) {}

  const RawCube* raw() const override { return nullptr; }

  ChunkSource read(const Selection& window) const override {
    return [this, source = elements().read(window)](uint64_t offset, std::span<std::byte> chunk) {
      const uint64_t size = element_size(format_for(type_));
      std::vector<std::byte> stored(chunk.size() / size * type_.bytes);
      source(offset / size * type_.bytes, stored);
      cast_integers(type_, stored, chunk.data(), cube().data_path);
    };
  }

 private:
  IntegerType type_;
};

// How one of NumPy's types is read.
struct Reading {
  int32_t format;
  int32_t stored_format;  // any of the stored size
  std::optional<IntegerType> cast_from;
};

Reading reading_of(const Header& header) {
  for (int32_t format = CUVIS_CUDA_FORMAT_UINT8; format <= CUVIS_CUDA_FORMAT_FLOAT16; ++format) {
    if (kind_of(format) == header.kind && element_size(format) == header.item_bytes)
      return {format, format};
  }
  if (header.kind == 'b') return {CUVIS_CUDA_FORMAT_UINT8, CUVIS_CUDA_FORMAT_UINT8};
  const IntegerType type{header.item_bytes, header.kind == 'i'};
  return {format_for(type), type.bytes == 1 ? CUVIS_CUDA_FORMAT_UINT8 : CUVIS_CUDA_FORMAT_FLOAT64,
          type};
}

RawCube::Placement placement_of(Header header, const std::optional<Axes>& given, int32_t format,
                                const std::string& path) {
  const char* usual = header.shape.size() == 2 ? "hw" : "hwc";
  Axes axes = given.value_or(Axes(header.shape.size() == 1 ? "c" : usual));
  const std::string shape = format_shape(header.shape);
  if (header.shape.size() != axes.letters().size()) {
    if (given) {
      fail(CUVIS_CUDA_ERROR_ARGUMENT, "{} has the shape {}, and the axes \"{}\" name {}", path,
           shape, axes.letters(), axes.letters().size());
    }
    fail(CUVIS_CUDA_ERROR_UNSUPPORTED,
         "{} has the shape {:.100}, and a cube has three axes, or two for one band", path, shape);
  }
  if (header.fortran_order) {
    axes = axes.reversed();
    std::ranges::reverse(header.shape);
  }
  const Geometry geometry = axes.geometry_of(header.shape, format);
  try {
    geometry.check();
  } catch (const Error& error) {
    const bool is_limit = error.kind() == CUVIS_CUDA_ERROR_LIMIT;
    fail(is_limit ? error.kind() : CUVIS_CUDA_ERROR_UNSUPPORTED, "{} has the shape {}: {}", path,
         shape, error.what());
  }
  return {geometry, header.data_offset, header.big_endian && header.item_bytes > 1,
          axes.is_transposed()};
}

}  // namespace

char kind_of(int32_t format) {
  if (!is_integer_format(format)) return 'f';
  return limits_of(format).minimum < 0 ? 'i' : 'u';
}

std::unique_ptr<CubeReader> open_reader(const std::string& path, const std::optional<Axes>& axes) {
  InputFile file(path);
  const Header header = read_header(file);
  const Reading reading = reading_of(header);
  const RawCube::Placement placement = placement_of(header, axes, reading.stored_format, path);
  if (const uint64_t size = placement.offset + placement.geometry.bytes(); file.size() < size) {
    fail(CUVIS_CUDA_ERROR_DAMAGED,
         "{} holds {} bytes, but its header describes {} (the shape {}); the file is cut short",
         path, grouped(file.size()), grouped(size), format_shape(header.shape));
  }
  RawCube elements(std::move(file), placement);
  Geometry by_pixel = elements.geometry();
  by_pixel.format = reading.format;
  by_pixel.layout = CUVIS_CUDA_LAYOUT_BIP;
  StoredCube cube{.description = std::make_shared<const ImageDescription>(
                      by_pixel, std::vector<double>{}, Metadata{}),
                  .format_name = "NPY",
                  .layout = placement.geometry.layout,
                  .big_endian = placement.big_endian,
                  .has_two_axes = header.shape.size() == 2,
                  .header_path = path,
                  .data_path = path};
  if (!reading.cast_from) return std::make_unique<RawReader>(std::move(cube), std::move(elements));
  return std::make_unique<CastingReader>(std::move(cube), std::move(elements), *reading.cast_from);
}

}  // namespace cuvis_cuda::impl::npy
