#include "io/npy/reader.hpp"

#include <algorithm>
#include <utility>

#include "io/npy/header.hpp"
#include "io/raw/raw_cube.hpp"

namespace cuvis_cuda::impl::npy {
namespace {

// A reader for an integer type that images lack. It delivers another that holds the same values.
template <class Stored, class Delivered>
class CastingReader : public RawReader {
 public:
  using RawReader::RawReader;

  const RawCube* raw() const override { return nullptr; }

  ChunkSource read(const Selection& window) const override {
    return [this, source = elements().read(window)](uint64_t offset, std::span<std::byte> chunk) {
      std::vector<Stored> stored(chunk.size() / sizeof(Delivered));
      source(offset / sizeof(Delivered) * sizeof(Stored),
             std::as_writable_bytes(std::span(stored)));
      for (std::byte* next = chunk.data(); const Stored value : stored) {
        if (!std::in_range<Delivered>(value)) {
          fail(CUVIS_CUDA_ERROR_UNSUPPORTED,
               "{} holds the value {}, and its 64-bit integers must fit {}; save it as float64",
               cube().data_path, value, format_name(cube().geometry().format));
        }
        const auto delivered = static_cast<Delivered>(+value);
        next = std::ranges::copy(std::as_bytes(std::span(&delivered, 1)), next).out;
      }
    };
  }
};

template <class Reader>
std::unique_ptr<CubeReader> make_reader(StoredCube cube, RawCube elements) {
  return std::make_unique<Reader>(std::move(cube), std::move(elements));
}

// How one of NumPy's types is read.
struct Reading {
  int32_t format;
  int32_t stored_format;  // any of the stored size
  std::unique_ptr<CubeReader> (*make)(StoredCube, RawCube) = make_reader<RawReader>;
};

Reading reading_of(const Header& header) {
  for (int32_t format = CUVIS_CUDA_FORMAT_UINT8; format <= CUVIS_CUDA_FORMAT_FLOAT16; ++format) {
    if (kind_of(format) == header.kind && element_size(format) == header.item_bytes)
      return {format, format};
  }
  if (header.kind == 'b') return {CUVIS_CUDA_FORMAT_UINT8, CUVIS_CUDA_FORMAT_UINT8};
  if (header.item_bytes == 1) {
    return {CUVIS_CUDA_FORMAT_INT16, CUVIS_CUDA_FORMAT_UINT8,
            make_reader<CastingReader<int8_t, int16_t>>};
  }
  if (header.kind == 'i') {
    return {CUVIS_CUDA_FORMAT_INT32, CUVIS_CUDA_FORMAT_FLOAT64,
            make_reader<CastingReader<int64_t, int32_t>>};
  }
  return {CUVIS_CUDA_FORMAT_UINT32, CUVIS_CUDA_FORMAT_FLOAT64,
          make_reader<CastingReader<uint64_t, uint32_t>>};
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
  return reading.make({.description = std::make_shared<const ImageDescription>(
                           by_pixel, std::vector<double>{}, Metadata{}),
                       .format_name = "NPY",
                       .layout = placement.geometry.layout,
                       .big_endian = placement.big_endian,
                       .has_two_axes = header.shape.size() == 2,
                       .header_path = path,
                       .data_path = path},
                      std::move(elements));
}

}  // namespace cuvis_cuda::impl::npy
