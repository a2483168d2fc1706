#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "image/selection.hpp"
#include "memory/transfer/staging.hpp"
#include "os/folder.hpp"

// What a file format implements. Loading and saving know files through these interfaces alone.
namespace cuvis_cuda::impl {

// What an open file says about its cube.
struct StoredCube {
  // As a load gives the whole cube: interleaved by pixel.
  std::shared_ptr<const ImageDescription> description;
  // The layout and byte order in which the reader delivers elements.
  int32_t layout = CUVIS_CUDA_LAYOUT_BIP;
  bool big_endian = false;
  // The height of a tile or strip. Reads are cut at its multiples, so none is decoded twice.
  uint64_t lines_per_block = 1;
  std::string header_path;
  std::string data_path;
  // The keys of the images that were saved with the cube.
  std::vector<std::string> companion_keys;
  std::vector<std::string> warnings;

  // In the reader's layout.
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

  // Returns a source of the window's elements, decoded and without gaps, in the reader's layout.
  // The window is whole lines or a part of one line, has all bands if that layout is BIP, and
  // outlives the source.
  virtual ChunkSource read(const Selection& window) const = 0;
  // Throws if the file has been overwritten in place, since reads may then have mixed old and new.
  virtual void require_unchanged() const = 0;
  // In the order of their keys.
  virtual std::vector<std::unique_ptr<CubeReader>> open_companions() const { return {}; }
  // Every file of the cube and its companions.
  virtual std::vector<std::string> paths() const = 0;

 private:
  StoredCube cube_;
};

// Hands a range of an image's bytes to a sink, in chunks whose offsets count from the range's
// start.
using ImageSource = std::function<void(uint64_t offset, uint64_t size, const ChunkSink& sink)>;

// A save in progress. No file appears or changes before commit().
class CubeWriter : Immovable {
 public:
  virtual ~CubeWriter() = default;

  // Called once for each image, in order. The writer fetches ranges of any size, each byte once.
  virtual void write(size_t image, const ImageSource& source) = 0;
  virtual void commit() = 0;
};

// What a save does with the companions of a replaced cube whose keys the new cube lacks.
enum class StaleCompanions : uint8_t { kRemove, kLeave };

struct ImageToSave {
  std::string key;
  const ImageDescription* description;
};

// A kind of file: tells its paths from others, and makes its readers and writers.
class FileFormat : Immovable {
 public:
  virtual ~FileFormat() = default;

  virtual bool recognizes(const std::string& path) const = 0;
  // Reads no elements, and logs no warning.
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
