#pragma once

#include <optional>
#include <string>
#include <vector>

namespace cuvis_cuda::impl::envi {

// The files that a save writes. Where a data file has two headers, both must change with it.
struct Destination {
  std::string data;                          // x.raw
  std::optional<std::string> own_header;     // x.raw.hdr, which no other file can claim
  std::optional<std::string> shared_header;  // x.hdr, which would pass for that of x.dat too
  // What GDAL and ENVI noted of a former cube, and would report for the new one.
  std::vector<std::string> stale_sidecars;
};

// Never chooses a file of another cube. The caller holds the lock on the folder.
Destination choose_destination(const std::string& path);

}  // namespace cuvis_cuda::impl::envi
