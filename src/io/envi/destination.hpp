#pragma once

#include <optional>
#include <string>
#include <vector>

namespace cuvis_cuda::impl::envi {

// The files that a save writes for one image. A data file can have two headers, x.raw.hdr and
// x.hdr, and then both must be rewritten with it.
struct Destination {
  std::string data;                          // x.raw
  std::optional<std::string> own_header;     // x.raw.hdr, which matches x.raw alone
  std::optional<std::string> shared_header;  // x.hdr, which also matches x.dat and the like
  // Files to remove: statistics, overviews and masks that GDAL and ENVI cached for the replaced
  // cube, and would report for the new one.
  std::vector<std::string> stale_sidecars;

  // One or two headers; `own_header` comes first.
  std::vector<std::string> headers() const;
  // The data, then the headers, then the sidecars.
  std::vector<std::string> paths() const;
};

// Chooses the files for a save to `path`, and throws rather than overwrite a file of another cube.
// A save calls it with the folder locked.
Destination choose_destination(const std::string& path);

}  // namespace cuvis_cuda::impl::envi
