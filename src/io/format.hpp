#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "image/selection.hpp"
#include "memory/transfer/staging.hpp"
#include "os/folder.hpp"

// The interfaces that a file format implements. load.cpp and save.cpp use nothing else of a format.
namespace cuvis_cuda::impl {

// A cube as it is stored in a file: its description, element order and paths.
struct StoredCube {
  // Describes the whole cube after a load, so its layout is always BIP.
  std::shared_ptr<const ImageDescription> description;
  // The layout and byte order in which the reader delivers elements.
  int32_t layout = CUVIS_CUDA_LAYOUT_BIP;
  bool big_endian = false;
  // The height of a tile or strip. Reads are split at multiples of it, so that no tile is decoded
  // twice.
  uint64_t lines_per_block = 1;
  // Whether lines may be appended to the files while they are read. The lines so far stay as they
  // are.
  bool is_growing = false;
  std::string header_path;
  std::string data_path;
  // The keys of the images that were saved with the cube.
  std::vector<std::string> companion_keys;
  std::vector<std::string> warnings;

  // The description's geometry with the layout that the reader delivers.
  Geometry geometry() const {
    Geometry stored = description->geometry();
    stored.layout = layout;
    return stored;
  }
};

// An open file, from which windows of its cube are read.
class CubeReader : Immovable {
 public:
  explicit CubeReader(StoredCube cube) : cube_(std::move(cube)) {}
  virtual ~CubeReader() = default;

  const StoredCube& cube() const { return cube_; }

  // Returns a callback that reads the window's elements, decoded and contiguous, in the reader's
  // layout. The window must be whole lines or a part of one line, must have all bands if that
  // layout is BIP, and must outlive the callback.
  virtual ChunkSource read(const Selection& window) const = 0;
  // Throws if the file has been overwritten in place, since reads may then have mixed old and new.
  virtual void require_unchanged() const = 0;
  // Opens the companion images, in the order of `companion_keys`.
  virtual std::vector<std::unique_ptr<CubeReader>> open_companions() const { return {}; }
  // The paths of all files of the cube and its companions.
  virtual std::vector<std::string> paths() const = 0;

 private:
  StoredCube cube_;
};

// A callback that passes a range of an image's bytes to a sink, in chunks. The chunks' offsets
// count from the start of the range.
using ImageSource = std::function<void(uint64_t offset, uint64_t size, const ChunkSink& sink)>;

// A save in progress. No file appears or changes before commit().
class CubeWriter : Immovable {
 public:
  virtual ~CubeWriter() = default;

  // Called once for each image, in order. The writer may fetch ranges of any size from `source`,
  // but must fetch each byte exactly once.
  virtual void write(size_t image, const ImageSource& source) = 0;
  virtual void commit() = 0;
};

// What a save does when it replaces a cube that had companion images which the new cube lacks.
enum class StaleCompanions : uint8_t { kRemove, kLeave };

// An image's key and description, which a writer needs before it gets the elements.
struct ImageToSave {
  std::string key;
  const ImageDescription* description;
};

// A file format: it recognizes its paths, and creates readers and writers for them.
class FileFormat : Immovable {
 public:
  virtual ~FileFormat() = default;

  virtual bool recognizes(const std::string& path) const = 0;
  // Reads no elements. Warnings are returned in the StoredCube, for the caller to log.
  virtual std::unique_ptr<CubeReader> open(const std::string& path) const = 0;

  // An image whose elements the format cannot store is saved as float32.
  virtual bool can_store(int32_t element_format) const = 0;
  // The first image is the cube, and the others are its companions.
  virtual std::unique_ptr<CubeWriter> create(const std::string& path,
                                             std::span<const ImageToSave> images,
                                             StaleCompanions stale,
                                             const WhileWaiting& while_waiting) const = 0;
  // The files that a save of one image to the path would write or remove.
  virtual std::vector<std::string> paths_of_save(const std::string& path) const = 0;
};

const FileFormat& format_of_file(const std::string& path);

// Opens a file of any format, and logs its warnings.
std::unique_ptr<CubeReader> open_cube(const std::string& path);
void log_warnings_of(const CubeReader& reader);

}  // namespace cuvis_cuda::impl
