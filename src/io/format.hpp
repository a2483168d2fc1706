#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "image/selection.hpp"
#include "io/axes.hpp"
#include "memory/transfer/staging.hpp"
#include "os/folder.hpp"

// The interfaces that a file format implements. load.cpp and save.cpp use nothing else of a format.
namespace cuvis_cuda::impl {

// A cube as it is stored in a file: its description, element order and paths.
struct StoredCube {
  // Describes the whole cube after a load, so its layout is always BIP.
  std::shared_ptr<const ImageDescription> description;
  const char* format_name = "ENVI";
  // The layout in which the reader delivers elements.
  int32_t layout = CUVIS_CUDA_LAYOUT_BIP;
  bool big_endian = false;    // in the file; a reader delivers the machine's order
  bool has_two_axes = false;  // as an array, whose file does not say which they are
  // The height of a tile or strip. Reads are split at multiples of it, so that no tile is decoded
  // twice.
  uint64_t lines_per_block = 1;
  // Whether lines may be appended to the files while they are read. The lines so far stay as they
  // are.
  bool is_growing = false;
  std::string header_path;  // the same as `data_path` in a format of one file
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

class RawCube;

// An open file, from which many threads may read windows of its cube at once.
class CubeReader : Immovable {
 public:
  explicit CubeReader(StoredCube cube) : cube_(std::move(cube)) {}
  virtual ~CubeReader() = default;

  const StoredCube& cube() const { return cube_; }

  // Returns a callback that reads the window's elements, decoded and contiguous, in the reader's
  // layout. The window must have all bands if that layout is BIP, and must outlive the callback. It
  // is at most a slab, or one block of lines, so a reader may decode it whole. Chunks hold whole
  // elements, and no byte is asked for twice.
  virtual ChunkSource read(const Selection& window) const = 0;
  // Null unless the elements lie in the file as they are, so that a window can be copied from a
  // map.
  virtual const RawCube* raw() const { return nullptr; }
  // Throws if the file has been overwritten in place, since reads may then have mixed old and new.
  virtual void require_unchanged() const = 0;
  // Opens the companion images, in the order of `companion_keys`.
  virtual std::vector<std::unique_ptr<CubeReader>> open_companions() const { return {}; }
  // The paths of all files of the cube and its companions.
  virtual std::vector<std::string> paths() const = 0;

 private:
  StoredCube cube_;
};

// Some whole lines of an image that is being saved. They are laid out as an image of that height.
struct LineBlock {
  uint64_t first_line;
  uint64_t lines;
  // Passes a range of the block's bytes to a sink, in chunks whose offsets count from the start of
  // the range. A writer may fetch ranges of any size, but must fetch each byte exactly once.
  std::function<void(uint64_t offset, uint64_t size, const ChunkSink& sink)> fetch;
};

// A save in progress. No file appears or changes before commit().
class CubeWriter : Immovable {
 public:
  virtual ~CubeWriter() = default;

  // Every block but an image's last has a multiple of this many lines.
  virtual uint64_t lines_per_block() const { return 1; }
  // An image's blocks come from top to bottom. One block may be the whole image, of any size.
  virtual void write(size_t image, const LineBlock& block) = 0;
  virtual void commit() = 0;
};

// What a save does when it replaces a cube that had companion images which the new cube lacks.
enum class StaleCompanions : uint8_t { kRemove, kLeave };

// How to save. A format gets `axes` and `is_compressed` only if its traits allow them.
struct SaveSettings {
  StaleCompanions stale = StaleCompanions::kLeave;
  std::optional<Axes> axes;
  bool is_compressed = false;
};

// An image's key and description, which a writer needs before it gets the elements.
struct ImageToSave {
  std::string key;
  std::shared_ptr<const ImageDescription> description;
};

// A file format: it recognizes its files, and creates readers and writers for them.
class FileFormat : Immovable {
 public:
  // What the code that chooses a format and checks the options knows of it.
  struct Traits {
    const char* name;
    std::vector<std::string_view> signatures;  // each file starts with one of these
    std::vector<std::string_view> extensions;  // in lower case, with the dot
    bool has_companions = false;
    bool takes_axes = false;  // its files do not say which axis is which
    bool can_compress = false;
  };

  explicit FileFormat(Traits traits) : traits_(std::move(traits)) {}
  virtual ~FileFormat() = default;

  const Traits& traits() const { return traits_; }

  // Reads no elements. Warnings are returned in the StoredCube, for the caller to log.
  virtual std::unique_ptr<CubeReader> open(const std::string& path,
                                           const std::optional<Axes>& axes) const = 0;

  // The layout and the element format in which its writer wants an image. Only float16 may become
  // another format, float32.
  virtual Geometry stored_geometry(const Geometry& image, const SaveSettings& settings) const = 0;
  // The first image is the cube, and the others are its companions. All have their stored geometry.
  virtual std::unique_ptr<CubeWriter> create(const std::string& path,
                                             std::span<const ImageToSave> images,
                                             const SaveSettings& settings,
                                             const WhileWaiting& while_waiting) const = 0;
  // The files that a save of one image to the path would write or remove.
  virtual std::vector<std::string> paths_of_save(const std::string& path) const { return {path}; }

 private:
  Traits traits_;
};

// The format that the path's extension names, in any case, or else ENVI.
const FileFormat& format_for_name(const std::string& path);

// Opens a file of the format that its contents show. The first logs the file's warnings.
std::unique_ptr<CubeReader> open_cube(const std::string& path,
                                      const std::optional<Axes>& axes = {});
std::unique_ptr<CubeReader> open_cube_quietly(const std::string& path,
                                              const std::optional<Axes>& axes = {});
void log_warnings_of(const CubeReader& reader);

}  // namespace cuvis_cuda::impl
