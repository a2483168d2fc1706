#include "conversion/converter.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "common/interrupt.hpp"
#include "cuvis_cuda/memory.hpp"
#include "cuvis_cuda/stream.hpp"
#include "cuvis_cuda/transfer.hpp"

namespace cli {
namespace {

using cuvis_cuda::ConversionOptions;

struct File {
  std::string path;
  Geometry geometry;
  std::vector<double> wavelengths;
};

// Counted from 0, as the library does.
struct Extent {
  uint64_t start;
  uint64_t count;
};

Extent extent_of(const IndexRange& range, uint64_t size, std::string_view unit, const File& scene) {
  const uint64_t last = range.last.value_or(std::max(size, range.first));
  if (last > size) {
    throw Failure("argument",
                  format_text("{} {} was asked for, and {} ({}) has {}s 1 to {}", unit, last,
                              scene.path, format_shape(scene.geometry), unit, size));
  }
  return {range.first - 1, last - range.first + 1};
}

// A reference need not have wavelengths, so it is loaded by index. The library's choice shows in
// what it makes of a pixel that holds its own band numbers.
std::vector<uint64_t> indices_of(const cuvis_cuda::Bands& bands, const File& scene) try {
  std::vector<uint32_t> numbers(scene.geometry.channels);
  std::iota(numbers.begin(), numbers.end(), 0);
  const Buffer pixel = cuvis_cuda::allocate_image(
      kHostDevice, {{1, 1, numbers.size(), cuvis_cuda::Format::kUint32}, scene.wavelengths});
  cuvis_cuda::upload(pixel, numbers.data(), numbers.size());
  numbers = cuvis_cuda::download<uint32_t>(cuvis_cuda::convert(pixel, {.bands = bands}));
  return {numbers.begin(), numbers.end()};
} catch (const cuvis_cuda::Error&) {
  const Failure failure = current_failure();
  throw Failure(failure.kind(), format_text("{}: {}", scene.path, failure.what()));
}

// Empty for all of them.
std::vector<uint64_t> chosen_bands(const ConversionArguments& request, const File& scene) {
  if (const auto& bands = request.options.bands; bands.range || !bands.wavelengths.empty()) {
    if (!scene.wavelengths.empty()) return indices_of(bands, scene);
    throw Failure("argument",
                  format_text("{} has no wavelengths; choose among its {} with --bands", scene.path,
                              format_count(scene.geometry.channels, "band")));
  }
  std::vector<uint64_t> indices;
  for (const IndexRange& range : request.band_numbers) {
    const auto [start, count] = extent_of(range, scene.geometry.channels, "band", scene);
    for (uint64_t index = start; index < start + count; ++index) indices.push_back(index);
  }
  return indices;
}

// Checked here, since the library sees only the parts that are loaded.
std::optional<File> reference_at(const std::optional<std::string>& path, std::string_view role,
                                 const File& scene) {
  if (!path) return std::nullopt;
  const Description image = describe_file(*path);
  const Geometry& found = image.geometry;
  const Geometry& wanted = scene.geometry;
  if (found.channels != wanted.channels || (found.width != wanted.width && found.width != 1)) {
    throw Failure("mismatch",
                  format_text("the {} reference {} is {}, but {} is {}; a reference has the "
                              "scene's bands, and its width or a width of 1",
                              role, *path, format_shape(found), scene.path, format_shape(wanted)));
  }
  return File{*path, found, image.wavelengths};
}

void require_same_bands(const std::optional<File>& reference, const File& model) {
  if (!reference) return;
  require_same_wavelengths(reference->path, {reference->geometry, reference->wavelengths},
                           model.path, {model.geometry, model.wavelengths});
}

// The files' wavelengths have been compared whole. Among the few bands of a part the library would
// find another spacing, and so another tolerance.
Buffer without_wavelengths(const Buffer& part) {
  Description description = part.description();
  description.wavelengths.clear();
  return part.as_image(description);
}

ConversionOptions with_bands(ConversionOptions options, const cuvis_cuda::Bands& bands) {
  options.bands = bands;
  return options;
}

bool go_on_unless_interrupted(uint64_t /*done*/, uint64_t /*total*/) {
  interrupt::throw_if_caught();
  return true;
}

void copy_interruptibly(const Buffer& source, const Buffer& target) {
  constexpr uint64_t kBytesAtOnce = uint64_t{256} << 20;
  for (uint64_t done = 0; done < source.size(); done += kBytesAtOnce) {
    interrupt::throw_if_caught();
    cuvis_cuda::copy(target, done, source, done, std::min(kBytesAtOnce, source.size() - done));
  }
}

}  // namespace

Converter::Converter(const ConversionArguments& request, const std::string& path,
                     const Description& scene, int device)
    : path_(path),
      scene_(scene),
      part_{.bands = {chosen_bands(request, {path, scene.geometry, scene.wavelengths})}},
      rehearsal_(scene, with_bands(request.options, part_.bands), request.dark.has_value(),
                 request.white.has_value()),
      result_(scene) {
  if (request.is_empty) return;
  const File file{path, scene.geometry, scene.wavelengths};
  const Geometry& whole = scene.geometry;
  const Extent columns = extent_of(request.columns, whole.width, "column", file);
  const Extent lines = extent_of(request.lines, whole.height, "line", file);
  const auto dark_file = reference_at(request.dark, "dark", file);
  const auto white_file = reference_at(request.white, "white", file);
  require_same_bands(dark_file, file);
  require_same_bands(white_file, scene.wavelengths.empty() && dark_file ? *dark_file : file);

  ConversionOptions options = with_bands(request.options, {});
  options.progress = go_on_unless_interrupted;
  options.crop = {.x = columns.start, .width = columns.count};
  // A reference as tall as the loaded part would pass for full-size and not be averaged, so the
  // part grows by a line, which the conversion crops again.
  const auto is_as_tall_as_part = [&](const std::optional<File>& reference) {
    return reference && reference->geometry.height == part_.lines && part_.lines > 1;
  };
  part_.lines = lines.count;
  while (part_.lines < whole.height &&
         (is_as_tall_as_part(dark_file) || is_as_tall_as_part(white_file))) {
    ++part_.lines;
  }
  part_.first_line = std::min(lines.start, whole.height - part_.lines);
  options.crop.y = lines.start - part_.first_line;
  options.crop.height = lines.count;

  const auto load = [&](const File& reference) {
    const bool is_by_pixel = !options.average_references &&
                             reference.geometry.width == whole.width &&
                             reference.geometry.height == whole.height;
    return without_wavelengths(
        is_by_pixel ? load_part(reference.path, device, part_)
                    : load_part(reference.path, kHostDevice, {.bands = part_.bands}));
  };
  const Buffer dark = dark_file ? load(*dark_file) : Buffer();
  const Buffer white = white_file ? load(*white_file) : Buffer();
  if (dark) options.dark = &dark;
  if (white) options.white = &white;

  const ConversionOptions as_loaded{.crop = {.y = part_.first_line, .height = part_.lines},
                                    .bands = part_.bands};
  const Description source = cuvis_cuda::Conversion(kHostDevice, scene, as_loaded).description();
  try {
    conversion_ = cuvis_cuda::Conversion(device, source, options);
  } catch (const cuvis_cuda::Error&) {
    const Failure failure = current_failure();
    if (!white_file || !std::string_view(failure.what()).starts_with("the white reference")) throw;
    throw Failure(failure.kind(),
                  format_text("--white {}{}: {}", white_file->path,
                              dark_file ? " and --dark " + dark_file->path : "", failure.what()));
  }
  result_ = conversion_.description();
}

Description Converter::rehearse(const std::string& path, const Description& scene) const {
  require_same_wavelengths(path, scene, path_, scene_);
  try {
    rehearsal_.require_fits(scene, result_);
    return rehearsal_.result_for(scene);
  } catch (const cuvis_cuda::Error& error) {
    if (error.kind() != cuvis_cuda::ErrorKind::kArgument) throw;
    // What follows is advice for callers of the library.
    const std::string cause = current_failure().what();
    throw Failure("mismatch", format_text("{} cannot be written to a frame that is like {}: {}",
                                          path, path_, cause.substr(0, cause.rfind(';'))));
  }
}

uint64_t Converter::result_size() const {
  const Geometry& geometry = result_.geometry;
  return geometry.width * geometry.height * geometry.channels * element_type(geometry.format).size;
}

void Converter::run(const Buffer& part, const Buffer& target) const {
  if (conversion_) {
    conversion_.run_into(without_wavelengths(part), target);
    cuvis_cuda::synchronize(target.device());
  } else {
    rehearsal_.require_fits(part.description(), result_);
    copy_interruptibly(part, target);
  }
}

}  // namespace cli
