#include <sstream>

#include "base/console.hpp"
#include "commands/commands.hpp"
#include "cube/description.hpp"
#include "cuvis_cuda/measurement.hpp"

namespace cli {
namespace {

using console::row;

// The start of a value on one line, since a list may have thousands of items.
std::string abridged(const std::string& value) {
  constexpr size_t kLongest = 72;
  std::string line;
  std::istringstream words(value);
  for (std::string word; words >> word;) {
    if (!line.empty() && line.size() + word.size() >= kLongest) return line + " ...";
    line += (line.empty() ? "" : " ") + word;
  }
  return line;
}

void show_info(const Arguments& arguments) {
  const cuvis_cuda::FileInfo file = cuvis_cuda::file_info(arguments.required("FILE"));
  const Description& cube = file.description;
  const Geometry& geometry = cube.geometry;
  const uint64_t bytes =
      geometry.width * geometry.height * geometry.channels * element_type(geometry.format).size;

  Description as_stored = cube;
  as_stored.geometry.layout = file.interleave;
  auto lines = lines_about(as_stored);
  lines.push_back(row("header", file.header_path));
  lines.push_back(row("data", text("{}, {}{}", file.data_path, readable_size(bytes),
                                   file.big_endian ? ", big-endian" : "")));
  for (const std::string& key : file.companions) lines.push_back(row("companion", key));
  for (const auto& [key, value] : cube.metadata) {
    if (key != "description") lines.push_back(row("key", text("{} = {}", key, abridged(value))));
  }
  std::istringstream comments(cube.comments);
  for (std::string line; std::getline(comments, line);) lines.push_back(row("comment", line));

  console::report(Json::object({{"header_path", file.header_path},
                                {"data_path", file.data_path},
                                {"interleave", layout_name(file.interleave)},
                                {"byte_order", file.big_endian ? "big" : "little"},
                                {"bytes", bytes},
                                {"companions", Json::array(file.companions)},
                                {"image", json_about(cube)}}),
                  lines);
}

}  // namespace

Command info_command() {
  return {.name = "info",
          .summary = "Describe an ENVI cube from its header, without loading it",
          .options = {{"FILE", "", "The ENVI header or data file", true}},
          .examples = R"(Long values are cut short; --json gives them whole.

Examples:
  cuvis-cuda info scan.hdr
  cuvis-cuda info scan.raw --json)",
          .run = show_info};
}

}  // namespace cli
