#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cuvis_cuda/measurement.h"
#include "io/envi/envi.hpp"

namespace cuvis_cuda::impl {

// What a header says of its cube. It keeps no file open, and callers may keep pointers into it.
class FileSummary : Immovable {
 public:
  explicit FileSummary(const EnviCube& cube)
      : description_(cube.description),
        header_path_(cube.header_path),
        data_path_(cube.data.name()),
        companions_(cube.companion_keys),
        interleave_(cube.geometry.layout),
        big_endian_(cube.big_endian) {
    for (const std::string& key : companions_) companions_for_c_.push_back(key.c_str());
  }

  const ImageDescription& description() const { return *description_; }

  cuvis_cuda_file_info_t info() const {
    return {.struct_size = sizeof(cuvis_cuda_file_info_t),
            .header_path = header_path_.c_str(),
            .data_path = data_path_.c_str(),
            .interleave = interleave_,
            .big_endian = big_endian_ ? 1 : 0,
            .companions = companions_.empty() ? nullptr : companions_for_c_.data(),
            .companion_count = companions_.size()};
  }

 private:
  std::shared_ptr<const ImageDescription> description_;
  std::string header_path_;
  std::string data_path_;
  std::vector<std::string> companions_;
  std::vector<const char*> companions_for_c_;
  int32_t interleave_;
  bool big_endian_;
};

}  // namespace cuvis_cuda::impl
