#include "base/console.hpp"
#include "base/interrupt.hpp"
#include "commands/commands.hpp"
#include "cube/contents.hpp"
#include "cube/description.hpp"
#include "cube/token.hpp"

namespace cli {
namespace {

void share(const Arguments& arguments) {
  const Placement placement = choose_placement(arguments);
  const Buffer cube = load_cube(arguments.required("FILE"), placement);
  const cuvis_cuda::Export shared(cube);
  const std::string token = token_of(shared.payload());
  const std::string backend = backend_word(shared.info().backend);
  interrupt::throw_if_caught();

  console::note(text("Sharing {} ({}) on {}, backend {}.", shape_of(cube.geometry()),
                     readable_size(cube.size()), device_title(placement.device), backend));
  console::note("Pass this token to `cuvis-cuda open`. Ctrl-C ends the share.");
  console::report(Json::object({{"token", token},
                                {"device", device_json(placement.device)},
                                {"backend", backend},
                                {"bytes", cube.size()},
                                {"image", json_about(cube.description())}}),
                  {token});
  interrupt::wait();
}

}  // namespace

Command share_command() {
  return {.name = "share",
          .summary = "Load an ENVI cube, print its token, and hold it until interrupted",
          .options = {{"FILE", "", "The ENVI header or data file", true},
                      device_option(),
                      backend_option()},
          .examples = R"(The token alone goes to standard output.

Examples:
  cuvis-cuda share scan.hdr
  cuvis-cuda share scan.hdr --device 1 --backend legacy
  cuvis-cuda share scan.hdr > token &)",
          .run = share};
}

}  // namespace cli
