#include <algorithm>
#include <array>

#include "base/log.hpp"
#include "io/envi/file_names.hpp"
#include "io/envi/format.hpp"
#include "io/format.hpp"
#include "io/npy/format.hpp"
#include "io/tiff/format.hpp"
#include "os/input_file.hpp"

namespace cuvis_cuda::impl {
namespace {

// ENVI is not among them: its data files have no signature, and may have any name.
auto formats_with_signatures() { return std::array{&npy::file_format(), &tiff::file_format()}; }

// A file that holds several arrays, which only the Python package reads.
struct Container {
  std::string_view signature;
  const char* name;
};
constexpr auto kContainers = std::to_array<Container>({{"PK\3\4", "a ZIP or .npz file"},
                                                       {"PK\5\6", "a ZIP or .npz file"},
                                                       {"MATLAB ", "a MATLAB file"},
                                                       {"\x89HDF\r\n\x1a\n", "an HDF5 file"}});

std::string first_bytes_of(const std::string& path) {
  constexpr uint64_t kLongestSignature = 8;
  const InputFile file(path);
  std::string bytes(std::min(file.size(), kLongestSignature), '\0');
  file.read(0, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

const FileFormat& format_for_contents(const std::string& path) {
  if (!stat_file(path)) return format_for_name(path);  // whose error names the cause
  const std::string start = first_bytes_of(path);
  // Raw data may start with any bytes.
  const auto is_shown_by = [&](std::string_view signature) {
    return start.starts_with(signature) && !envi::is_described_data(path);
  };
  for (const FileFormat* format : formats_with_signatures()) {
    if (std::ranges::any_of(format->traits().signatures, is_shown_by)) return *format;
  }
  for (const auto& [signature, name] : kContainers) {
    if (!is_shown_by(signature)) continue;
    fail(CUVIS_CUDA_ERROR_UNSUPPORTED,
         "{} is {}, which only Python reads; load it with cuvis_cuda.load, and save it as ENVI, "
         "TIFF or .npy",
         path, name);
  }
  return format_for_name(path);
}

}  // namespace

const FileFormat& format_for_name(const std::string& path) {
  const std::string extension = ascii_lowercase(envi::extension_of(path));
  for (const FileFormat* format : formats_with_signatures()) {
    if (std::ranges::count(format->traits().extensions, extension) != 0) return *format;
  }
  return envi::file_format();
}

std::unique_ptr<CubeReader> open_cube_quietly(const std::string& path,
                                              const std::optional<Axes>& axes) {
  const FileFormat& format = format_for_contents(path);
  if (axes && !format.traits().takes_axes) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "{} is {}, which states the order of its axes; leave out the axes, or give a layout to "
         "choose the result's order",
         path, format.traits().name);
  }
  return format.open(path, axes);
}

std::unique_ptr<CubeReader> open_cube(const std::string& path, const std::optional<Axes>& axes) {
  auto reader = open_cube_quietly(path, axes);
  log_warnings_of(*reader);
  return reader;
}

void log_warnings_of(const CubeReader& reader) {
  for (const std::string& warning : reader.cube().warnings) log_warning(warning);
}

}  // namespace cuvis_cuda::impl
