#pragma once

#include "io/format.hpp"

namespace cuvis_cuda::impl::tiff {

// Saves an image in BIP or BSQ as one page of strips.
std::unique_ptr<CubeWriter> create_writer(const std::string& path, const ImageDescription& image,
                                          bool is_compressed, const WhileWaiting& while_waiting);

}  // namespace cuvis_cuda::impl::tiff
