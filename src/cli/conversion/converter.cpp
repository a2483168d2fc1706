#include "conversion/converter.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <optional>
#include <utility>

#include "cuvis_cuda/memory.hpp"
#include "cuvis_cuda/stream.hpp"
#include "cuvis_cuda/transfer.hpp"

namespace cli {
namespace {

using cuvis_cuda::ConversionOptions;

constexpr const char* kReflectanceKey = "reflectance scale factor";

struct File {
  std::string path;
  Geometry geometry;
};

// Counted from 0, as the library does.
struct Extent {
  uint64_t start;
  uint64_t count;
};

Extent extent_of(const Span& span, uint64_t size, std::string_view unit, const File& scene) {
  const uint64_t last = span.last.value_or(std::max(size, span.first));
  if (last > size) {
    throw Failure("argument", text("{} {} was asked for, and {} ({}) has {}s 1 to {}", unit, last,
                                   scene.path, shape_of(scene.geometry), unit, size));
  }
  return {span.first - 1, last - span.first + 1};
}

// A reference need not have wavelengths, so it is loaded by index. The library's choice shows in
// what it makes of a pixel that holds its own band numbers.
std::vector<uint64_t> indices_of(const cuvis_cuda::Bands& bands, const File& scene,
                                 const std::vector<double>& wavelengths) try {
  std::vector<uint32_t> numbers(scene.geometry.channels);
  std::iota(numbers.begin(), numbers.end(), 0);
  const Buffer pixel = cuvis_cuda::allocate_image(
      kHostDevice, {{1, 1, numbers.size(), cuvis_cuda::Format::kUint32}, wavelengths});
  cuvis_cuda::upload(pixel, numbers.data(), numbers.size());
  numbers = cuvis_cuda::download<uint32_t>(cuvis_cuda::convert(pixel, {.bands = bands}));
  return {numbers.begin(), numbers.end()};
} catch (const cuvis_cuda::Error&) {
  const Failure failure = current_failure();
  throw Failure(failure.kind(), text("{}: {}", scene.path, failure.what()));
}

// Empty for all of them.
std::vector<uint64_t> chosen_bands(const Request& request, const File& scene,
                                   const std::vector<double>& wavelengths) {
  if (const auto& bands = request.options.bands; bands.range || !bands.wavelengths.empty()) {
    if (!wavelengths.empty()) return indices_of(bands, scene, wavelengths);
    throw Failure("argument", text("{} has no wavelengths; choose among its {} with --bands",
                                   scene.path, counted(scene.geometry.channels, "band")));
  }
  std::vector<uint64_t> indices;
  for (const Span& span : request.band_numbers) {
    const auto [start, count] = extent_of(span, scene.geometry.channels, "band", scene);
    for (uint64_t index = start; index < start + count; ++index) indices.push_back(index);
  }
  return indices;
}

// Checked here, since the library sees only the parts that are loaded.
std::optional<File> reference_at(const std::optional<std::string>& path, std::string_view role,
                                 const File& scene) {
  if (!path) return std::nullopt;
  const Geometry found = describe_file(*path).geometry;
  const Geometry& wanted = scene.geometry;
  if (found.channels != wanted.channels || (found.width != wanted.width && found.width != 1)) {
    throw Failure("mismatch", text("the {} reference {} is {}, but {} is {}; a reference has the "
                                   "scene's bands, and its width or a width of 1",
                                   role, *path, shape_of(found), scene.path, shape_of(wanted)));
  }
  return File{*path, found};
}

// What stands for 100% in the result, if that is reflectance and one number does.
std::optional<double> reflectance_factor(const Request& request, const Description& scene) {
  const auto& scale = request.options.scale;
  const auto is_zero = [](double number) { return number == 0; };
  if (std::ranges::adjacent_find(scale, std::not_equal_to()) != scale.end() ||
      !std::ranges::all_of(request.options.offset, is_zero) || (request.dark && !request.white)) {
    return std::nullopt;
  }
  const double before =
      request.white ? 1 : std::strtod(header_value(scene, kReflectanceKey).c_str(), nullptr);
  const double factor = before * (scale.empty() ? 1 : scale.front());
  return factor > 0 && std::isfinite(factor) ? std::optional(factor) : std::nullopt;
}

}  // namespace

Converter::Converter(const Request& request, const std::string& path, const Description& scene,
                     int device)
    : result_(scene) {
  if (request.is_empty) return;
  const File file{path, scene.geometry};
  const Geometry& whole = scene.geometry;
  const Extent columns = extent_of(request.columns, whole.width, "column", file);
  const Extent lines = extent_of(request.lines, whole.height, "line", file);
  part_.bands.indices = chosen_bands(request, file, scene.wavelengths);
  const auto dark_file = reference_at(request.dark, "dark", file);
  const auto white_file = reference_at(request.white, "white", file);

  ConversionOptions options = request.options;
  options.bands = {};
  options.crop = {.x = columns.start, .width = columns.count};
  // Beside just those lines, such a reference would pass for full-size and not be averaged.
  const auto is_as_tall_as_crop = [&](const std::optional<File>& reference) {
    return reference && reference->geometry.height == lines.count && lines.count > 1;
  };
  if (is_as_tall_as_crop(dark_file) || is_as_tall_as_crop(white_file)) {
    options.crop.y = lines.start;
    options.crop.height = lines.count;
  } else {
    part_.first_line = lines.start;
    part_.lines = lines.count;
  }

  const auto load = [&](const File& reference) {
    const bool is_by_pixel = !options.average_references &&
                             reference.geometry.width == whole.width &&
                             reference.geometry.height == whole.height;
    return is_by_pixel ? load_part(reference.path, device, part_)
                       : load_part(reference.path, kHostDevice, {.bands = part_.bands});
  };
  const Buffer dark = dark_file ? load(*dark_file) : Buffer();
  const Buffer white = white_file ? load(*white_file) : Buffer();
  if (dark) options.dark = &dark;
  if (white) options.white = &white;

  const ConversionOptions as_loaded{.crop = {.y = part_.first_line, .height = part_.lines},
                                    .bands = part_.bands};
  const Description source = cuvis_cuda::Conversion(kHostDevice, scene, as_loaded).description();
  conversion_ = cuvis_cuda::Conversion(device, source, options);
  result_ = conversion_.description();
  if (const auto factor = reflectance_factor(request, scene);
      factor && header_value(result_, kReflectanceKey).empty()) {
    result_.metadata.emplace_back(kReflectanceKey, text("{}", *factor));
  }
}

uint64_t Converter::result_size() const {
  const Geometry& geometry = result_.geometry;
  return geometry.width * geometry.height * geometry.channels * element_type(geometry.format).size;
}

void Converter::run(const Buffer& part, const Buffer& target) const {
  if (conversion_) {
    conversion_.run_into(part, target);
    cuvis_cuda::synchronize(target.device());
  } else {
    cuvis_cuda::copy(target, part);
  }
}

}  // namespace cli
