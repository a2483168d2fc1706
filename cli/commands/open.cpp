#include "commands/commands.hpp"
#include "common/json.hpp"
#include "cube/contents.hpp"
#include "cube/description.hpp"
#include "cube/token.hpp"
#include "picture/picture.hpp"

namespace cli {

void run_open(const OpenArguments& arguments) {
  const auto& save_path = arguments.save_path;
  const auto& png_path = arguments.png_path;
  const Buffer buffer = open_token(arguments.token);

  std::optional<Description> image;
  std::optional<Picture> picture;
  if (buffer.info().is_image) {
    image = buffer.description();
    if (png_path) picture.emplace(buffer, *png_path);
  } else if (save_path || png_path) {
    throw Failure("unsupported", "the token names plain bytes, but --save and --png need an image");
  }
  const std::string digest = checksum(buffer);
  if (save_path) save_cube(buffer, *save_path);
  if (picture) picture->save();

  const Backend backend = buffer.info().backend;
  auto lines = image ? image_lines(*image) : console::Lines{row("cube", "none, plain bytes")};
  lines.push_back(memory_row(buffer.size(), buffer.device(), backend));
  lines.push_back(row("sha256", digest));
  if (save_path) lines.push_back(row("saved", *save_path));
  if (picture) lines.push_back(row("picture", picture->summary()));
  console::report({{"device", device_json(buffer.device())},
                   {"backend", backend_name(backend)},
                   {"bytes", buffer.size()},
                   {"sha256", digest},
                   {"saved", save_path},
                   {"picture", picture ? picture->json() : Json()},
                   {"image", image ? image_json(*image) : Json()}},
                  lines);
}

}  // namespace cli
