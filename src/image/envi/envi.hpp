#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "image/description.hpp"
#include "os/input_file.hpp"

namespace cuvis_cuda::impl {

// A cube on disk, whose data file is known to be long enough.
struct EnviCube {
  Geometry geometry;  // in the file's layout
  std::vector<double> wavelengths;
  Metadata metadata;
  InputFile data;
  uint64_t data_offset = 0;
  bool big_endian = false;
};

// Opens a cube by the path of its header or of its data.
EnviCube open_envi(const std::string& path);

// Writes bytes of the cube at an offset; many threads may call it at once.
using EnviDataWriter = std::function<void(uint64_t offset, std::span<const std::byte> bytes)>;

// Saves a header and the data that write_data produces. If that throws, or anything else fails,
// the folder stays as it was.
void save_envi(const std::string& path, const ImageDescription& description,
               const std::function<void(const EnviDataWriter&)>& write_data);

}  // namespace cuvis_cuda::impl
