#include <optional>

#include "base/console.hpp"
#include "commands/commands.hpp"
#include "conversion/converter.hpp"
#include "cuvis_cuda/memory.hpp"

namespace cli {
namespace {

using console::row;
using cuvis_cuda::Format;

// A conversion cannot be undone.
void refuse_to_replace(const std::optional<std::string>& source, std::string_view role,
                       const std::string& output) {
  if (!source || !cuvis_cuda::would_replace(output, *source)) return;
  throw Failure("argument", text("writing {} could replace the {} {}; name another output", output,
                                 role, *source));
}

void convert(const Arguments& arguments) {
  const std::string& input = arguments.required("INPUT");
  const std::string& output = arguments.required("OUTPUT");
  const Request request(arguments);
  const int device = choose_placement(arguments).device;
  refuse_to_replace(input, "input", output);
  refuse_to_replace(request.dark, "dark reference", output);
  refuse_to_replace(request.white, "white reference", output);

  const Converter converter(request, input, describe_file(input), device);
  Description saved = converter.result();
  const Buffer result = cuvis_cuda::allocate_image(device, saved);
  converter.run(load_part(input, device, converter.part()), result);
  save_cube(result, output);

  uint64_t bytes = result.size();
  if (saved.geometry.format == Format::kFloat16) {
    console::note("ENVI has no float16, so the file holds the rounded values as float32.");
    saved.geometry.format = Format::kFloat32;
    bytes *= 2;
  }
  auto lines = lines_about(saved);
  if (const auto factor = header_value(saved, "reflectance scale factor"); !factor.empty()) {
    lines.push_back(row("reflectance", factor + " is 100%"));
  }
  lines.push_back(row("saved", text("{}, {}", output, readable_size(bytes))));
  console::report(Json::object({{"device", device_json(device)},
                                {"bytes", bytes},
                                {"saved", output},
                                {"image", json_about(saved)}}),
                  lines);
}

}  // namespace

Command convert_command() {
  return {.name = "convert",
          .summary = "Calibrate, crop, pick bands of and reorder an ENVI cube",
          .options = with_conversion_options(
              {{"INPUT", "", "The ENVI header or data file", true},
               {"OUTPUT", "", "The ENVI header or data file to write", true},
               device_option()}),
          .examples =
              R"(The format is the input's, or float32 with a reference, a scale or an offset.
ENVI has no float16, so those values are written as float32.

Examples:
  cuvis-cuda convert scan.hdr out.hdr --dark dark.hdr --white white.hdr --format uint16
  cuvis-cuda convert scan.hdr out.hdr --white white.hdr --range 450-900 --clamp 0,1 --layout bsq
  cuvis-cuda convert scan.hdr out.hdr --wavelengths 640,550,460 --columns 101-300 --lines 1-200)",
          .run = convert};
}

}  // namespace cli
