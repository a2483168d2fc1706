#pragma once

#include "io/format.hpp"

// ENVI: a text header beside a file of raw elements.
namespace cuvis_cuda::impl::envi {

const FileFormat& file_format();

// Whether an ENVI header beside the file describes raw data of exactly its size.
bool is_described_data(const std::string& path);

}  // namespace cuvis_cuda::impl::envi
