#include "recording/player/playlist.hpp"

#include <algorithm>
#include <filesystem>

#include "convert/plan.hpp"
#include "cuvis_cuda/recording.h"
#include "image/image.hpp"
#include "io/envi/file_names.hpp"
#include "io/envi/pairing.hpp"
#include "io/slabs.hpp"
#include "recording/file_names.hpp"
#include "recording/line_table.hpp"
#include "recording/recorded_keys.hpp"

namespace cuvis_cuda::impl {
namespace {

// A path to play, and what is known of it.
struct ListedFile {
  std::string path;
  bool is_scan = false;
  bool is_in_folder = false;
};

bool has_line_table(const std::string& path) { return is_line_table(line_table_path(path)); }

void add_recording(const std::string& folder, bool as_lines, std::vector<ListedFile>& files) {
  RecordedNumbers found = numbers_in_folder(folder, ".hdr");
  if (!found.frames.empty()) forget_scans_without_table(found, folder);
  if (found.is_empty()) {
    fail(CUVIS_CUDA_ERROR_FILE_NOT_FOUND,
         "{} holds no recording: it has no scan.hdr and no {}.hdr; name other cubes one by one",
         folder, frame_stem(1));
  }
  for (const uint64_t number : found.frames) {
    files.push_back({format_text("{}/{}.hdr", folder, frame_stem(number)), false, true});
  }
  for (const uint64_t number : found.scans) {
    const std::string path = format_text("{}/{}.hdr", folder, scan_stem(number));
    if (!as_lines && !stat_file(line_table_path(path))) {
      fail(CUVIS_CUDA_ERROR_FILE_NOT_FOUND,
           "{} has lost its table {}; it can still be played as lines, without their timestamps",
           path, line_table_path(path));
    }
    files.push_back({path, stat_file(line_table_path(path)).has_value(), true});
  }
}

// A shell's *.hdr also matches the companion images, which are played with their cubes.
void remove_companions(std::vector<ListedFile>& files) {
  const auto is_companion = [](const ListedFile& file) {
    return std::ranges::count(file_name(file.path), '.') > 1 &&
           envi::has_header_extension(file.path) && envi::read_hints(file.path).notes.is_companion;
  };
  if (!std::ranges::all_of(files, is_companion)) std::erase_if(files, is_companion);
}

}  // namespace

Playlist::Playlist(std::span<const std::string> given, uint32_t flags) {
  require_known_flags(flags, CUVIS_CUDA_PLAY_LOOP | CUVIS_CUDA_PLAY_AS_LINES);
  if (given.empty()) fail(CUVIS_CUDA_ERROR_ARGUMENT, "there is no file or folder to play");
  const bool as_lines = (flags & CUVIS_CUDA_PLAY_AS_LINES) != 0;
  std::vector<ListedFile> files;
  for (const std::string& named : given) {
    const std::string path = absolute_path(named);
    if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) {
      add_recording(path, as_lines, files);
    } else {
      files.push_back({path, has_line_table(path)});
    }
  }
  remove_companions(files);

  const ListedFile& first = files.front();
  is_lines = as_lines || first.is_scan;
  is_recording = first.is_scan || (first.is_in_folder && !as_lines);
  for (const ListedFile& file : files) {
    if (!as_lines && file.is_scan != first.is_scan) {
      fail(CUVIS_CUDA_ERROR_ARGUMENT,
           "a file does not match {}: of that and {}, one is a recorded scan and one a frame; play "
           "them one at a time",
           first.path, file.path);
    }
    paths.push_back(file.path);
    is_scan.push_back(file.is_scan);
  }
}

Geometry Playlist::source_geometry(const StoredCube& file) const {
  Geometry geometry = file.geometry();
  const bool keeps_layout = is_lines ? file.layout == CUVIS_CUDA_LAYOUT_BIL : is_recording;
  if (!keeps_layout) geometry.layout = CUVIS_CUDA_LAYOUT_BIP;
  return geometry;
}

StoredCube Playlist::describe_source() const {
  StoredCube cube = open_cube_quietly(paths.front())->cube();
  cube.description = without_frame_keys(*cube.description, source_geometry(cube));
  return cube;
}

void read_into(const CubeReader& reader, uint64_t first_line, const Buffer& target,
               const Progress& progress) {
  const StoredCube& file = reader.cube();
  const Geometry& wanted = description_of(target).geometry();
  Selection lines(file.geometry());
  lines.crop = {0, first_line, wanted.width, wanted.height};
  if (wanted.format == file.geometry().format) {
    read_window(reader, lines, wanted.layout, target, progress);
    return;
  }
  const Geometry by_pixel = lines.geometry_in(file.description->geometry());
  const auto loaded = allocate_image(target.device(), by_pixel);
  read_window(reader, lines, CUVIS_CUDA_LAYOUT_BIP, *loaded, progress);
  convert_now(*loaded, Selection(by_pixel), target);
}

}  // namespace cuvis_cuda::impl
