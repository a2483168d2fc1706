#include <filesystem>

#include "commands/commands.hpp"
#include "common/json.hpp"
#include "conversion/converter.hpp"
#include "cube/library.hpp"

namespace cli {
namespace {

// Protects the source files, because a conversion cannot be undone.
void refuse_to_replace(const std::optional<std::string>& source, std::string_view role,
                       const std::string& output) {
  if (!source || !cuvis_cuda::would_replace(output, *source)) return;
  throw Failure("argument", format_text("writing {} could replace the {} {}; name another output",
                                        output, role, *source));
}

// An output may have any name, and so that of a file which is no cube.
void refuse_to_overwrite(const std::optional<std::string>& source, std::string_view role,
                         const std::string& output) {
  std::error_code missing;
  if (!source || !std::filesystem::equivalent(*source, output, missing)) return;
  throw Failure("argument",
                format_text("writing {} would replace the {}; name another output", output, role));
}

cuvis_cuda::FileInfo describe_saved(const std::string& path, const std::string& axes) {
  const WarningsHidden hidden;  // they would repeat the input's
  return cuvis_cuda::File::open(path, axes).info();
}

}  // namespace

void run_convert(const ConvertArguments& arguments) {
  const std::string& input = arguments.input;
  const std::string& output = arguments.output;
  const ConversionArguments conversion = checked(arguments.conversion);
  const int device = choose_device(arguments).device;
  refuse_to_replace(input, "input", output);
  refuse_to_replace(conversion.dark, "dark reference", output);
  refuse_to_replace(conversion.white, "white reference", output);
  refuse_to_replace(conversion.white_dark, "white's dark reference", output);
  refuse_to_overwrite(conversion.steps, "steps", output);
  if (const auto& reflectance = conversion.white_reflectance) {
    refuse_to_overwrite(reflectance->certificate, "certificate", output);
  }

  const auto source = cuvis_cuda::File::open(input, arguments.axes);
  const Converter converter(conversion, input, source.info().description, device);
  using cuvis_cuda::Compression;
  converter.convert_file(
      source, output,
      {.compression = arguments.deflates ? Compression::kDeflate : Compression::kNone,
       .axes = arguments.output_axes},
      arguments.saves_flags);

  Description saved = converter.result();
  const cuvis_cuda::FileInfo file = describe_saved(output, arguments.output_axes);
  if (file.description.geometry.format != saved.geometry.format) {
    console::note(format_text("{} has no float16, so the file holds the rounded values as float32.",
                              file.format_name));
  }
  if (conversion.options.layout && saved.geometry.layout != file.interleave &&
      file.format_name == "NPY") {
    console::note(
        "A .npy file has the order of --output-axes, by default hwc, whatever --layout says.");
  }
  saved.geometry.format = file.description.geometry.format;
  saved.geometry.layout = file.interleave;
  const uint64_t bytes = sizes_of(saved.geometry).total;
  auto lines = image_lines(saved);
  if (const auto factor = header_value(saved, "reflectance scale factor"); !factor.empty()) {
    lines.push_back(row("reflectance", factor + " is 100%"));
  }
  if (const auto names = header_value(saved, "class names"); !names.empty()) {
    lines.push_back(row("classes", names));
  }
  if (arguments.saves_flags)
    lines.push_back(row("flags", "in the companion " CUVIS_MESU_CUBE_INFO_KEY));
  lines.push_back(row("saved", format_text("{}, {}", output, format_size(bytes))));
  console::report({{"device", device_json(device)},
                   {"bytes", bytes},
                   {"saved", output},
                   {"image", image_json(saved)}},
                  lines);
}

}  // namespace cli
