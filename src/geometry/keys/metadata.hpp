#pragma once

#include <string>
#include <vector>

namespace cuvis_cuda::impl {

// A header key and its value.
struct MetadataEntry {
  std::string key;
  std::string value;

  bool operator==(const MetadataEntry&) const = default;
};
using Metadata = std::vector<MetadataEntry>;

}  // namespace cuvis_cuda::impl
