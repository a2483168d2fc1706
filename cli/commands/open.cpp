#include <optional>

#include "base/console.hpp"
#include "commands/commands.hpp"
#include "cube/contents.hpp"
#include "cube/description.hpp"
#include "cube/token.hpp"
#include "picture/picture.hpp"

namespace cli {
namespace {

using console::row;

void open_token(const Arguments& arguments) {
  const auto save_path = arguments.optional("--save");
  const auto png_path = arguments.optional("--png");
  const Payload payload = payload_of(arguments.required("TOKEN"));
  const Buffer buffer =
      cuvis_cuda::open_payload(payload.data(), payload.size(), {.read_only = true});

  std::optional<Description> image;
  std::optional<Picture> picture;
  if (buffer.info().is_image) {
    image = buffer.description();
    if (png_path) picture.emplace(*image, *png_path);
  } else if (save_path || png_path) {
    throw Failure("unsupported", "the token names plain bytes, but --save and --png need an image");
  }
  const std::string digest = checksum(buffer, [&](auto piece) {
    if (picture) picture->add(piece);
  });
  if (save_path) save_cube(buffer, *save_path);
  if (picture) picture->save();

  const std::string backend = backend_word(buffer.info().backend);
  auto lines = image ? lines_about(*image) : console::Lines{row("cube", "none, plain bytes")};
  lines.push_back(row("memory", text("{} on {}, backend {}", readable_size(buffer.size()),
                                     device_title(buffer.device()), backend)));
  lines.push_back(row("sha256", digest));
  if (save_path) lines.push_back(row("saved", *save_path));
  if (picture) lines.push_back(row("picture", picture->summary()));
  console::report(Json::object({{"device", device_json(buffer.device())},
                                {"backend", backend},
                                {"bytes", buffer.size()},
                                {"sha256", digest},
                                {"saved", save_path},
                                {"picture", picture ? picture->json() : Json()},
                                {"image", image ? json_about(*image) : Json()}}),
                  lines);
}

}  // namespace

Command open_command() {
  return {.name = "open",
          .summary = "Map a shared cube read-only, and print its geometry and checksum",
          .options = {{"TOKEN", "", "What `cuvis-cuda share` printed", true},
                      {"--save", "X.hdr", "Write the cube as an ENVI header and data file"},
                      {.name = "--png",
                       .value_name = "X.png",
                       .help = "Write a false-colour picture",
                       .extension = ".png"}},
          .examples = R"help(Examples:
  cuvis-cuda open TOKEN
  cuvis-cuda open "$(cat token)" --save copy.hdr --png look.png
  cuvis-cuda open "$(cat token)" --json)help",
          .run = open_token};
}

}  // namespace cli
