#include "conversion/converter.hpp"

#include <algorithm>

#include "common/interrupt.hpp"
#include "cube/library.hpp"

namespace cli {
namespace {

// Counts from 0, as the library does. Returns the first index and the count.
std::pair<uint64_t, uint64_t> resolve(const IndexRange& range, uint64_t size, std::string_view unit,
                                      const std::string& path, const Geometry& scene) {
  const uint64_t last = range.last.value_or(std::max(size, range.first));
  if (last > size) {
    throw Failure("argument", format_text("{} {} was asked for, and {} ({}) has {}s 1 to {}", unit,
                                          last, path, format_shape(scene), unit, size));
  }
  return {range.first - 1, last - range.first + 1};
}

cuvis_cuda::ConversionOptions options_for(const ConversionArguments& arguments,
                                          const std::string& path, const Description& scene) {
  const Geometry& size = scene.geometry;
  auto options = arguments.options;
  auto& [x, y, width, height] = options.crop;
  if ((options.bands.range || !options.bands.wavelengths.empty()) && scene.wavelengths.empty()) {
    throw Failure("argument", format_text("{} has no wavelengths; choose among its {} with --bands",
                                          path, format_count(size.channels, "band")));
  }
  for (const IndexRange& range : arguments.band_numbers) {
    const auto [first, count] = resolve(range, size.channels, "band", path, size);
    for (uint64_t band = first; band < first + count; ++band) options.bands.indices.push_back(band);
  }
  std::tie(x, width) = resolve(arguments.columns, size.width, "column", path, size);
  std::tie(y, height) = resolve(arguments.lines, size.height, "line", path, size);
  return options;
}

// Gives the library's refusal of the arguments the program's kind of error, and a context.
template <class Call>
auto refusing_as(const char* kind, const std::string& context, Call call) try {
  return call();
} catch (const cuvis_cuda::Error& error) {
  if (error.kind() != cuvis_cuda::ErrorKind::kArgument) throw;
  // The advice on targets is for callers of the library.
  const std::string cause = current_failure().what();
  throw Failure(kind,
                format_text("{}: {}", context, cause.substr(0, cause.rfind("; make the target"))));
}

}  // namespace

Converter::Converter(const ConversionArguments& arguments, const std::string& path,
                     const Description& scene, int device) {
  auto options = options_for(arguments, path, scene);
  options.progress = [this](uint64_t done, uint64_t total) {
    bar_ ? bar_->update(done, total) : interrupt::throw_if_caught();
    return true;
  };
  cuvis_cuda::Steps steps;
  if (arguments.steps) options.steps = &(steps = cuvis_cuda::Steps::load(*arguments.steps));
  // A plan without the references tells a wrong option from a reference that does not fit. It is
  // made on the host, so that a mistake is reported without starting CUDA.
  refusing_as("argument", path,
              [&] { return cuvis_cuda::Conversion(kHostDevice, scene, options); });
  options.dark_path = arguments.dark;
  options.white_path = arguments.white;
  options.white_dark_path = arguments.white_dark;
  if (const auto& reflectance = arguments.white_reflectance) {
    options.white_reflectance = reflectance->fractions;
    options.white_reflectance_path = reflectance->certificate;
  }
  options.exposure_ratio = arguments.exposure_ratio;
  bar_.emplace("Loading");
  conversion_ =
      refusing_as("mismatch", path, [&] { return cuvis_cuda::Conversion(device, scene, options); });
  bar_.reset();
}

void Converter::convert_file(const cuvis_cuda::File& source, const std::string& path,
                             cuvis_cuda::SaveOptions options, bool with_flags) const {
  ProgressBar bar("Converting");
  options.progress = [&](uint64_t done, uint64_t total) {
    bar.update(done, total);
    return true;
  };
  conversion_.convert_file(source, path, options, with_flags);
}

}  // namespace cli
