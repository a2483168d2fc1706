#include "conversion/arguments.hpp"

#include "common/failure.hpp"
#include "cuvis_cuda/memory.hpp"

namespace cli {

ConversionArguments checked(ConversionArguments arguments) {
  auto& options = arguments.options;
  std::tie(options.minimum, options.maximum) = arguments.clamp;
  if (options.average_references && !arguments.dark && !arguments.white) {
    throw Failure("usage", "--average needs a reference: --dark or --white");
  }
  if (!arguments.white &&
      (arguments.white_dark || arguments.white_reflectance || !arguments.exposure_ratio.empty())) {
    throw Failure("usage", "--white-dark, --white-reflectance and --exposure-ratio need --white");
  }
  if (!arguments.white || arguments.steps || !options.scale.empty()) return arguments;
  // The library refuses a clamp that is not in the unit of its default scale. That is a mistake in
  // the command line, so it is reported before any file is read.
  try {
    const uint8_t lit = 1;
    const auto white = cuvis_cuda::allocate_image(cuvis_cuda::kHostDevice, {{1, 1, 1}}, &lit);
    cuvis_cuda::convert(white, {.format = options.format,
                                .white = &white,
                                .minimum = options.minimum,
                                .maximum = options.maximum});
  } catch (const cuvis_cuda::Error& error) {
    if (error.kind() != cuvis_cuda::ErrorKind::kArgument) throw;
    throw Failure("usage", current_failure().what());
  }
  return arguments;
}

}  // namespace cli
