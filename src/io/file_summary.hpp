#pragma once

#include "cuvis_cuda/measurement.h"
#include "io/open_file.hpp"

namespace cuvis_cuda::impl {

// What a CUVIS_CUDA_FILE handle refers to: a cube's description and paths, in the form that the C
// API returns. It never changes, so callers may keep pointers into it.
class FileSummary : Immovable {
 public:
  explicit FileSummary(StoredCube cube, std::unique_ptr<const OpenFile> file = nullptr)
      : cube_(std::move(cube)), file_(std::move(file)) {
    for (const std::string& key : cube_.companion_keys) companions_.push_back(key.c_str());
  }

  const ImageDescription& description() const { return *cube_.description; }

  const OpenFile& open_file() const {
    if (file_) return *file_;
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "{} has only been described; open it with cuvis_cuda_file_open",
         cube_.header_path);
  }

  cuvis_cuda_file_info_t info() const {
    return {.struct_size = sizeof(cuvis_cuda_file_info_t),
            .header_path = cube_.header_path.c_str(),
            .data_path = cube_.data_path.c_str(),
            .interleave = cube_.layout,
            .big_endian = cube_.big_endian ? 1 : 0,
            .companions = companions_.empty() ? nullptr : companions_.data(),
            .companion_count = companions_.size(),
            .format_name = cube_.format_name};
  }

 private:
  StoredCube cube_;
  std::unique_ptr<const OpenFile> file_;  // null if the file has only been described
  std::vector<const char*> companions_;
};

}  // namespace cuvis_cuda::impl
