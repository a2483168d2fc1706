#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "io/format.hpp"
#include "memory/buffer.hpp"

namespace cuvis_cuda::impl {

// The files that a player was given, with each recording's folder replaced by the files in it.
struct Playlist {
  // `flags` are a player's.
  Playlist(std::span<const std::string> given, uint32_t flags);

  // The geometry in which a file's cube is played, or given to a conversion.
  Geometry source_geometry(const StoredCube& file) const;
  // The first file, described with that geometry and without the recorder's keys.
  StoredCube describe_source() const;

  std::vector<std::string> paths;
  // The paths that are recorded scans, and so have a line table.
  std::vector<bool> is_scan;
  bool is_lines = false;
  // Whether it is played with the recorded layout and pace.
  bool is_recording = false;
};

// Reads whole lines from `first_line` on into an image, in that image's layout and format.
void read_into(const CubeReader& reader, uint64_t first_line, const Buffer& target,
               const Progress& progress);

}  // namespace cuvis_cuda::impl
