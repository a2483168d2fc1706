#include <algorithm>
#include <array>

#include "base/log.hpp"
#include "io/envi/format.hpp"
#include "io/format.hpp"

namespace cuvis_cuda::impl {

const FileFormat& format_of_file(const std::string& path) {
  // ENVI must come last: it accepts every path, since its data files may have any name.
  const std::array formats{&envi::file_format()};
  return **std::ranges::find_if(formats,
                                [&](const FileFormat* format) { return format->recognizes(path); });
}

std::unique_ptr<CubeReader> open_cube(const std::string& path) {
  auto reader = format_of_file(path).open(path);
  log_warnings_of(*reader);
  return reader;
}

void log_warnings_of(const CubeReader& reader) {
  for (const std::string& warning : reader.cube().warnings) log_warning(warning);
}

}  // namespace cuvis_cuda::impl
