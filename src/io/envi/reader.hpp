#pragma once

#include <optional>

#include "io/format.hpp"
#include "os/input_file.hpp"

namespace cuvis_cuda::impl::envi {

// An ENVI cube whose header has been read and whose data file is open.
class Reader : public CubeReader {
 public:
  Reader(StoredCube cube, const std::optional<FileStatus>& header_as_read, InputFile data,
         uint64_t data_offset)
      : CubeReader(std::move(cube)),
        header_as_read_(header_as_read),
        data_(std::move(data)),
        data_offset_(data_offset) {}

  ChunkSource read(const Selection& window) const override;
  void require_unchanged() const override;
  std::vector<std::unique_ptr<CubeReader>> open_companions() const override;
  std::vector<std::string> paths() const override;

 private:
  std::optional<FileStatus> header_as_read_;
  InputFile data_;
  uint64_t data_offset_;
};

// Throws if the header has been replaced or modified since it was read. Without this check, a
// concurrent save could pair the old header with new data files.
void require_same_header(const std::string& path, const std::optional<FileStatus>& as_read);

}  // namespace cuvis_cuda::impl::envi
