#include "io/envi/reader.hpp"

#include <set>

#include "base/error.hpp"
#include "geometry/keys/values.hpp"
#include "image/measurement.hpp"
#include "io/envi/companions.hpp"
#include "io/envi/open.hpp"
#include "io/envi/pairing.hpp"

namespace cuvis_cuda::impl::envi {
namespace {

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

void Reader::require_unchanged() const {
  if (cube().is_growing) return;
  RawReader::require_unchanged();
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
