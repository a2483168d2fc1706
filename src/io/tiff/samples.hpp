#pragma once

#include <span>
#include <vector>

#include "io/tiff/page.hpp"

// The steps from a block's decompressed row to an image's elements.
namespace cuvis_cuda::impl::tiff {

// Undoes the predictor and the file's byte order, in place. `scratch` is kept between calls.
void restore_row(const Page& page, bool big_endian, std::span<std::byte> row,
                 std::vector<std::byte>& scratch);

// Writes `count` samples of a restored row, from the sample `first`, as elements of page.format().
void unpack_samples(const Page& page, const std::byte* row, uint64_t first, uint64_t count,
                    std::byte* to, const std::string& path);

}  // namespace cuvis_cuda::impl::tiff
