#include "cubes.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <iomanip>

namespace test {
namespace {

std::string write_pair(const TemporaryFolder& folder, const std::string& header) {
  folder.write("x.raw", small_cube().bytes);
  return folder.write("x.hdr", header);
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Cube& cube) {
  stream << cube.width << " x " << cube.height << " x " << cube.channels << ", format "
         << cube.format << ", layout " << cube.layout << ", bytes hashing to "
         << std::hash<std::string>{}(cube.bytes) << ", wavelengths" << std::setprecision(17);
  for (const double wavelength : cube.wavelengths) stream << ' ' << wavelength;
  for (const auto& [key, value] : cube.keys) stream << ", <" << key << "> = <" << value << '>';
  return stream;
}

const std::vector<ElementType>& element_types() {
  static const std::vector<ElementType> types{
      {1, CUVIS_CUDA_FORMAT_UINT8, 1, "uint8"},     {2, CUVIS_CUDA_FORMAT_INT16, 2, "int16"},
      {3, CUVIS_CUDA_FORMAT_INT32, 4, "int32"},     {4, CUVIS_CUDA_FORMAT_FLOAT32, 4, "float32"},
      {5, CUVIS_CUDA_FORMAT_FLOAT64, 8, "float64"}, {12, CUVIS_CUDA_FORMAT_UINT16, 2, "uint16"},
      {13, CUVIS_CUDA_FORMAT_UINT32, 4, "uint32"}};
  return types;
}

const ElementType& element_type(int32_t format) {
  const auto type = std::ranges::find(element_types(), format, &ElementType::format);
  REQUIRE((type != element_types().end()));
  return *type;
}

Cube small_cube(uint64_t seed) {
  return {.width = 5, .height = 2, .channels = 3, .bytes = pattern(60, seed)};
}

std::string small_header() {
  return "ENVI\nsamples = 5\nlines = 2\nbands = 3\ndata type = 12\ninterleave = bip\n";
}

std::string rearranged(const Cube& cube, int32_t layout, bool big_endian) {
  const uint64_t size = element_type(cube.format).size;
  std::string bytes(cube.bytes.size(), '\0');
  // Through pointers, since each use of a string is a call in a build that is not optimized.
  const char* source = cube.bytes.data();
  char* target = bytes.data();
  for (uint64_t from = 0; from < cube.width * cube.height * cube.channels; ++from) {
    const uint64_t band = from % cube.channels;
    const uint64_t x = from / cube.channels % cube.width;
    const uint64_t y = from / cube.channels / cube.width;
    uint64_t to = from;
    if (layout == CUVIS_CUDA_LAYOUT_BIL) to = (y * cube.channels + band) * cube.width + x;
    if (layout == CUVIS_CUDA_LAYOUT_BSQ) to = (band * cube.height + y) * cube.width + x;
    for (uint64_t byte = 0; byte < size; ++byte) {
      target[to * size + (big_endian ? size - 1 - byte : byte)] = source[from * size + byte];
    }
  }
  return bytes;
}

Mesu load_measurement(const std::string& path) {
  Mesu measurement;
  REQUIRE_OK(cuvis_cuda_measurement_load(path.c_str(), device(), nullptr, measurement.out()));
  return measurement;
}

Cube load(const std::string& path) {
  Mem image;
  REQUIRE_OK(cuvis_cuda_measurement_get_image(load_measurement(path), "cube", image.out()));
  const auto given = description_of(image);
  Cube cube{given.width, given.height, given.channels, given.format, given.layout};
  if (given.wavelengths != nullptr) {
    cube.wavelengths.assign(given.wavelengths, given.wavelengths + given.channels);
  }
  for (uint64_t index = 0; index < given.metadata_count; ++index) {
    cube.keys.emplace_back(given.metadata[index].key, given.metadata[index].value);
  }
  cube.bytes = contents(image);
  return cube;
}

Cube load_with_header(const std::string& header) {
  const TemporaryFolder folder;
  return load(write_pair(folder, header));
}

CUVIS_STATUS try_load(const std::string& path, const cuvis_cuda_load_options_t* options) {
  CUVIS_MESU measurement = 0;
  const auto status = cuvis_cuda_measurement_load(path.c_str(), device(), options, &measurement);
  if (status == status_ok) cuvis_cuda_measurement_free(&measurement);
  CHECK_EQ(measurement, 0);
  return status;
}

CUVIS_STATUS try_load_with_header(const std::string& header) {
  const TemporaryFolder folder;
  return try_load(write_pair(folder, header));
}

CUVIS_STATUS save(const Cube& cube, const std::string& path,
                  const cuvis_cuda_save_options_t* options) {
  std::vector<cuvis_cuda_metadata_t> metadata;
  metadata.reserve(cube.keys.size());
  for (const auto& [key, value] : cube.keys) metadata.push_back({key.c_str(), value.c_str()});
  const cuvis_cuda_image_description_t description{
      .struct_size = sizeof description,
      .width = cube.width,
      .height = cube.height,
      .channels = cube.channels,
      .format = cube.format,
      .layout = cube.layout,
      .wavelengths = cube.wavelengths.empty() ? nullptr : cube.wavelengths.data(),
      .metadata = metadata.data(),
      .metadata_count = metadata.size()};
  Mem image;
  REQUIRE_OK(cuvis_cuda_image_create(device(), &description, cube.bytes.data(),
                                     CUVIS_CUDA_IPC_BACKEND_AUTO, image.out()));
  Mesu measurement;
  REQUIRE_OK(cuvis_cuda_measurement_create(measurement.out()));
  REQUIRE_OK(cuvis_cuda_measurement_put_image(measurement, "cube", image));
  return cuvis_cuda_measurement_save(measurement, path.c_str(), options);
}

Files files_in(const std::string& folder) {
  const std::string prefix = folder + "/";
  Files files;
  for (const auto& name : names_in(folder)) files[name] = read_file(prefix + name);
  return files;
}

void write_files(const TemporaryFolder& folder, const Files& files) {
  for (const auto& [name, bytes] : files) folder.write(name, bytes);
}

std::string replaced(std::string original, const std::string& from, const std::string& to) {
  size_t at = original.find(from);
  REQUIRE_MESSAGE(at != std::string::npos, from);
  for (; at != std::string::npos; at = original.find(from, at + to.size())) {
    original.replace(at, from.size(), to);
  }
  return original;
}

std::string repeated(const std::string& piece, uint64_t times) {
  std::string whole;
  for (uint64_t count = 0; count < times; ++count) whole += piece;
  return whole;
}

std::string lacking(const std::string& text, const std::string& words) {
  return text.find(words) != std::string::npos ? "" : words + " is not in: " + text;
}

Warnings::Warnings() {
  const auto collect = [](int level, const char* message, void* lines) {
    if (level == CUVIS_CUDA_LOG_WARNING) static_cast<std::string*>(lines)->append(message) += '\n';
  };
  REQUIRE_OK(cuvis_cuda_log_set_callback(collect, &lines_));
}

Warnings::~Warnings() { cuvis_cuda_log_set_callback(nullptr, nullptr); }

}  // namespace test
