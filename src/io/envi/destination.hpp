#pragma once

#include <optional>
#include <string>
#include <vector>

namespace cuvis_cuda::impl::envi {

// The files of one image that a save writes. Where a data file has two headers, both must change
// with it.
struct Destination {
  std::string data;                          // x.raw
  std::optional<std::string> own_header;     // x.raw.hdr, which no other file can claim
  std::optional<std::string> shared_header;  // x.hdr, which would pass for that of x.dat too
  // What GDAL and ENVI noted of a former cube, and would report for the new one.
  std::vector<std::string> stale_sidecars;

  // One or two, its own first.
  std::vector<std::string> headers() const;
  // The data, then the headers, then the sidecars.
  std::vector<std::string> paths() const;
};

// Never chooses a file of another cube. A save calls it with the folder locked.
Destination choose_destination(const std::string& path);

}  // namespace cuvis_cuda::impl::envi
