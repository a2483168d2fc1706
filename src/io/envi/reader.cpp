#include "io/envi/reader.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "geometry/keys/values.hpp"
#include "image/measurement.hpp"
#include "io/envi/companions.hpp"
#include "io/envi/open.hpp"
#include "io/envi/pairing.hpp"

namespace cuvis_cuda::impl::envi {
namespace {

// Fills `chunk` from byte `offset` of a sequence of runs of `run_bytes` each, where run i is at
// file position `offset_of(i)`. Adjacent runs are read with one system call.
template <class OffsetOf>
void read_runs(const InputFile& file, uint64_t run_bytes, OffsetOf offset_of, uint64_t offset,
               std::span<std::byte> chunk) {
  while (!chunk.empty()) {
    uint64_t run = offset / run_bytes;
    const uint64_t start = offset_of(run) + offset % run_bytes;
    uint64_t length = run_bytes - offset % run_bytes;
    while (length < chunk.size() && offset_of(++run) == start + length) length += run_bytes;
    length = std::min(length, chunk.size());
    file.read(start, chunk.first(length));
    offset += length;
    chunk = chunk.subspan(length);
  }
}

void check_companion_keys(const StoredCube& cube) {
  if (cube.companion_keys.size() > kMaxCompanions) {
    fail(CUVIS_CUDA_ERROR_LIMIT, "{} is past the limit of {} companion images", cube.header_path,
         kMaxCompanions);
  }
  std::set<std::string_view> keys{kCubeKey};
  for (const std::string& key : cube.companion_keys) {
    const bool is_key = !key.empty() && key.size() < CUVIS_MAXBUF && key.find('\0') == kNotFound;
    if (is_key && keys.insert(key).second) continue;
    fail(CUVIS_CUDA_ERROR_DAMAGED, "{} lists the companion image {}, {}; remove that line",
         cube.header_path, excerpt(key), is_key ? "whose key is taken" : "which is no valid key");
  }
}

}  // namespace

ChunkSource Reader::read(const Selection& window) const {
  const Geometry file = cube().geometry();
  const Strides strides = file.strides();
  const uint64_t start =
      data_offset_ + window.crop.y * strides.line + window.crop.x * strides.pixel;
  const bool has_whole_lines = window.crop.width == file.width && window.has_all_bands_of(file);
  if (file.layout == CUVIS_CUDA_LAYOUT_BIP ||
      (file.layout == CUVIS_CUDA_LAYOUT_BIL && has_whole_lines)) {
    return [this, start](uint64_t offset, std::span<std::byte> chunk) {
      data_.read(start + offset, chunk);
    };
  }
  // A run is one band of one line, or in a BSQ file one band of all the window's lines.
  const uint64_t lines_in_run = file.layout == CUVIS_CUDA_LAYOUT_BSQ ? window.crop.height : 1;
  const uint64_t run_bytes = lines_in_run * window.crop.width * strides.pixel;
  const auto offset_of = [start, strides, &bands = window.bands](uint64_t run) {
    return start + run / bands.size() * strides.line + bands[run % bands.size()] * strides.band;
  };
  return [this, run_bytes, offset_of](uint64_t offset, std::span<std::byte> chunk) {
    read_runs(data_, run_bytes, offset_of, offset, chunk);
  };
}

void Reader::require_unchanged() const {
  if (cube().is_growing) return;
  data_.require_unchanged();
  const auto header = stat_file(cube().header_path);
  // Only a header that was modified in place is an error. A different file under that name comes
  // from a later save, which leaves the open data file intact.
  if (header && header_as_read_ && header->is_same_file(*header_as_read_) &&
      header != header_as_read_) {
    fail_as_changed(cube().header_path);
  }
}

std::vector<std::unique_ptr<CubeReader>> Reader::open_companions() const {
  const std::string& own_header = cube().header_path;
  const std::vector<std::string>& keys = cube().companion_keys;
  if (keys.empty()) return {};
  check_companion_keys(cube());
  std::vector<std::unique_ptr<CubeReader>> companions;
  for (const std::string& header : companion_headers(own_header, keys)) {
    try {
      companions.push_back(open_reader(header));
    } catch (const Error& error) {
      require_same_header(own_header, header_as_read_);
      fail(error.kind(), "{} lists the companion image {}: {}; the cube can still be loaded alone",
           own_header, excerpt(keys[companions.size()]), error.what());
    }
  }
  require_same_header(own_header, header_as_read_);
  return companions;
}

std::vector<std::string> Reader::paths() const {
  std::vector<std::string> paths{cube().header_path, cube().data_path};
  for (const std::string& header : companion_headers(cube().header_path, cube().companion_keys)) {
    if (!stat_file(header)) continue;
    paths.push_back(header);
    for (const DataFile& data : find_data(header, read_hints(header))) paths.push_back(data.path);
  }
  return paths;
}

void require_same_header(const std::string& path, const std::optional<FileStatus>& as_read) {
  if (stat_file(path) != as_read) fail_as_changed(path);
}

}  // namespace cuvis_cuda::impl::envi
