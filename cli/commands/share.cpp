#include "commands/commands.hpp"
#include "common/interrupt.hpp"
#include "common/json.hpp"
#include "cube/contents.hpp"
#include "cube/description.hpp"
#include "cube/token.hpp"

namespace cli {

void run_share(const ShareArguments& arguments) {
  const DeviceAndBackend location = choose_device(arguments);
  const Buffer cube = load_cube(arguments.file, location, arguments.axes);
  const cuvis_cuda::Export shared(cube);
  const std::string token = format_token(shared);
  const std::string backend = backend_name(shared.info().backend);
  interrupt::throw_if_caught();

  console::note(format_text("Sharing {} ({}) on {}, backend {}.", format_shape(cube.geometry()),
                            format_size(cube.size()), describe_device(location.device), backend));
  console::note("Pass this token to `cuvis-cuda open`. Ctrl-C ends the share.");
  console::report({{"token", token},
                   {"device", device_json(location.device)},
                   {"backend", backend},
                   {"bytes", cube.size()},
                   {"image", image_json(cube.description())}},
                  {token});
  interrupt::sleep_until(Clock::time_point::max());
}

}  // namespace cli
