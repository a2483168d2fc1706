#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "geometry/description.hpp"
#include "os/folder.hpp"
#include "os/input_file.hpp"

namespace cuvis_cuda::impl {

// A cube on disk, whose data file is known to be long enough.
struct EnviCube {
  Geometry geometry;                                    // in the file's layout
  std::shared_ptr<const ImageDescription> description;  // interleaved by pixel, as a load gives it
  std::string header_path;
  std::optional<FileFacts> header_as_read;
  InputFile data;
  uint64_t data_offset = 0;
  bool big_endian = false;
  std::vector<std::string> companion_keys;  // as the header lists them, unchecked
  std::vector<std::string> warnings;

  // Throws if either file has been overwritten in place since it was opened, for then what has been
  // read may be part old and part new.
  void require_unchanged() const;
};

// Opens a cube by the path of its header or of its data, and logs its warnings. It reads no data.
EnviCube open_envi(const std::string& path);
EnviCube open_envi_quietly(const std::string& path);
// Opens the images that were saved with a cube, in the order of their keys.
std::vector<EnviCube> open_companions(const EnviCube& cube);

struct EnviImage {
  std::string key;
  const ImageDescription* description;
};
// Writes bytes of an image at an offset; many threads may call it at once.
using EnviDataWriter = std::function<void(uint64_t offset, std::span<const std::byte> bytes)>;

// What becomes of the companions of a cube that is replaced, where the new one lacks their keys.
enum class StaleCompanions : uint8_t { kRemove, kLeave };

// Saves the first image as the cube, and the others as its companions. write_data gets a writer
// for each. If a callback throws, or anything else fails, the folder stays as it was.
void save_envi(const std::string& path, std::span<const EnviImage> images, StaleCompanions stale,
               const std::function<void(std::span<const EnviDataWriter>)>& write_data,
               const WhileWaiting& while_waiting);

// Whether a save to the path would replace or remove one of the cube's files, by any of its names.
bool would_replace(const std::string& path, const EnviCube& cube);

}  // namespace cuvis_cuda::impl
