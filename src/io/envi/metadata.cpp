#include "io/envi/metadata.hpp"

#include <unordered_map>

#include "base/text.hpp"
#include "geometry/keys/file_type.hpp"
#include "geometry/keys/values.hpp"

namespace cuvis_cuda::impl::envi {

// If a key is repeated, the last value wins, as in GDAL and Spectral Python.
Metadata take_metadata(Header& header) {
  Metadata metadata;
  std::unordered_map<std::string_view, size_t> positions;
  for (Entry& entry : header.entries) {
    if (is_encoding_key(entry.key)) continue;
    const auto [position, is_new] = positions.try_emplace(entry.key, metadata.size());
    if (is_new) metadata.push_back({entry.key, ""});
    std::string& value = metadata[position->second].value;
    if (!is_new && value != entry.value) {
      header.warnings.push_back(
          format_text("{}: {} is given again, and its former value {} is dropped",
                      header.place(entry), excerpt(entry.key), excerpt(value)));
    }
    value = std::move(entry.value);
  }
  remove_encoding_keys(metadata);
  return metadata;
}

}  // namespace cuvis_cuda::impl::envi
