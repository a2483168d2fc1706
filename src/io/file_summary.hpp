#pragma once

#include "cuvis_cuda/measurement.h"
#include "io/format.hpp"

namespace cuvis_cuda::impl {

// What a CUVIS_CUDA_FILE handle refers to: a cube's description and paths, in the form that the C
// API returns. It keeps no file open and never changes, so callers may keep pointers into it.
class FileSummary : Immovable {
 public:
  explicit FileSummary(StoredCube cube) : cube_(std::move(cube)) {
    for (const std::string& key : cube_.companion_keys) companions_.push_back(key.c_str());
  }

  const ImageDescription& description() const { return *cube_.description; }

  cuvis_cuda_file_info_t info() const {
    return {.struct_size = sizeof(cuvis_cuda_file_info_t),
            .header_path = cube_.header_path.c_str(),
            .data_path = cube_.data_path.c_str(),
            .interleave = cube_.layout,
            .big_endian = cube_.big_endian ? 1 : 0,
            .companions = companions_.empty() ? nullptr : companions_.data(),
            .companion_count = companions_.size()};
  }

 private:
  StoredCube cube_;
  std::vector<const char*> companions_;
};

}  // namespace cuvis_cuda::impl
