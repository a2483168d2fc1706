#pragma once

#include <optional>

#include "io/raw/raw_cube.hpp"

namespace cuvis_cuda::impl::envi {

// An ENVI cube whose header has been read and whose data file is open.
class Reader : public RawReader {
 public:
  Reader(StoredCube cube, const std::optional<FileStatus>& header_as_read, RawCube elements)
      : RawReader(std::move(cube), std::move(elements)), header_as_read_(header_as_read) {}

  void require_unchanged() const override;
  std::vector<std::unique_ptr<CubeReader>> open_companions() const override;
  std::vector<std::string> paths() const override;

 private:
  std::optional<FileStatus> header_as_read_;
};

// Throws if the header has been replaced or modified since it was read. Without this check, a
// concurrent save could pair the old header with new data files.
void require_same_header(const std::string& path, const std::optional<FileStatus>& as_read);

}  // namespace cuvis_cuda::impl::envi
