#include <sstream>

#include "commands/commands.hpp"
#include "common/json.hpp"
#include "cube/description.hpp"
#include "cuvis_cuda/measurement.hpp"

namespace cli {
namespace {

// Cuts a value to one short line, because a list may have thousands of items.
std::string first_words(const std::string& value) {
  constexpr size_t kMaxLength = 72;
  std::string line;
  std::istringstream words(value);
  for (std::string word; words >> word;) {
    if (!line.empty() && line.size() + word.size() >= kMaxLength) return line + " ...";
    line += (line.empty() ? "" : " ") + word;
  }
  return line;
}

}  // namespace

void run_info(const InfoArguments& arguments) {
  const cuvis_cuda::FileInfo file = cuvis_cuda::File::open(arguments.file, arguments.axes).info();
  const Description& cube = file.description;
  const uint64_t bytes = sizes_of(cube.geometry).total;

  Description as_stored = cube;
  as_stored.geometry.layout = file.interleave;
  auto lines = image_lines(as_stored);
  lines.push_back(row("format", file.format_name));
  if (file.header_path != file.data_path) lines.push_back(row("header", file.header_path));
  lines.push_back(row("data", format_text("{}, {}{}", file.data_path, format_size(bytes),
                                          file.big_endian ? ", big-endian" : "")));
  for (const std::string& key : file.companions) lines.push_back(row("companion", key));
  for (const auto& [key, value] : cube.metadata) {
    if (key != "description")
      lines.push_back(row("key", format_text("{} = {}", key, first_words(value))));
  }
  for (const auto& line : split_lines(cube.comments)) lines.push_back(row("comment", line));

  console::report({{"file_format", file.format_name},
                   {"header_path", file.header_path},
                   {"data_path", file.data_path},
                   {"interleave", layout_name(file.interleave)},
                   {"byte_order", file.big_endian ? "big" : "little"},
                   {"bytes", bytes},
                   {"companions", file.companions},
                   {"image", image_json(cube)}},
                  lines);
}

}  // namespace cli
