#pragma once

#include <optional>
#include <string>

namespace cuvis_cuda::impl::envi {

// The files that a save writes. Where a data file has two headers, both must change with it.
struct Destination {
  std::string data;                          // x.raw
  std::optional<std::string> own_header;     // x.raw.hdr, which no other file can claim
  std::optional<std::string> shared_header;  // x.hdr, which would pass for that of x.dat too
};

// Never chooses a file of another cube.
Destination choose_destination(const std::string& path);

}  // namespace cuvis_cuda::impl::envi
