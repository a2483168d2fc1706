#include "conversion/arguments.hpp"

#include "conversion/rehearsal.hpp"

namespace cli {

ConversionArguments checked(ConversionArguments arguments) {
  auto& options = arguments.options;
  std::tie(options.minimum, options.maximum) = arguments.clamp;
  if (options.average_references && !arguments.dark && !arguments.white) {
    throw Failure("usage", "--average needs a reference: --dark or --white");
  }
  if (!arguments.white || !options.scale.empty()) return arguments;
  // The library refuses a clamp that is not in the unit of its default scale. That is a mistake in
  // the command line, so it is reported before any file is read.
  try {
    const Rehearsal accepted(
        {{1, 1, 1, cuvis_cuda::Format::kUint8}},
        {.format = options.format, .minimum = options.minimum, .maximum = options.maximum}, false,
        true);
  } catch (const cuvis_cuda::Error& error) {
    if (error.kind() != cuvis_cuda::ErrorKind::kArgument) throw;
    throw Failure("usage", current_failure().what());
  }
  return arguments;
}

}  // namespace cli
