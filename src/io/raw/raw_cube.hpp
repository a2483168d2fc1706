#pragma once

#include "io/format.hpp"
#include "os/input_file.hpp"
#include "os/output_file.hpp"

// Cubes whose elements lie in a file uncompressed and without gaps, as in ENVI, .npy and plain
// TIFF.
namespace cuvis_cuda::impl {

// Such a cube in an open file.
class RawCube {
 public:
  // Where and how the elements lie.
  struct Placement {
    Geometry geometry;
    uint64_t offset = 0;
    bool big_endian = false;
    // The file's lines are the cube's columns. `geometry` is then the file's, not the cube's.
    bool is_transposed = false;
  };

  // The caller has checked that the file is long enough.
  RawCube(InputFile file, const Placement& placement)
      : file_(std::move(file)), placement_(placement) {}

  const InputFile& file() const { return file_; }
  const Placement& placement() const { return placement_; }
  // The cube's, also if the file is transposed.
  Geometry geometry() const;
  Strides strides() const;

  // As CubeReader::read(). It reads no page of the file that holds nothing of the window.
  ChunkSource read(const Selection& window) const;

 private:
  ChunkSource read_as_stored(const Selection& window) const;
  ChunkSource read_transposed(const Selection& window) const;

  InputFile file_;
  Placement placement_;
};

// The reader of a file that has a RawCube and nothing else to read.
class RawReader : public CubeReader {
 public:
  RawReader(StoredCube cube, RawCube elements)
      : CubeReader(std::move(cube)), elements_(std::move(elements)) {}

  ChunkSource read(const Selection& window) const override { return elements_.read(window); }
  const RawCube* raw() const override { return &elements_; }
  void require_unchanged() const override { elements_.file().require_unchanged(); }
  std::vector<std::string> paths() const override { return {cube().data_path}; }

 protected:
  const RawCube& elements() const { return elements_; }

 private:
  RawCube elements_;
};

// Writes a block to its place in such a cube, which starts at `offset` in the file.
void write_raw_lines(const OutputFile& file, uint64_t offset, const Geometry& cube,
                     const LineBlock& block);

}  // namespace cuvis_cuda::impl
