#pragma once

#include <memory>
#include <string>

#include "geometry/description.hpp"
#include "recording/stamp.hpp"

// The "frame ..." header keys, in which a recorder stores what a player needs beside the pixels.
namespace cuvis_cuda::impl {

using SharedDescription = std::shared_ptr<const ImageDescription>;

// The keys that name a file's channel and hold its stamp. A scan has an empty stamp.
Metadata frame_keys_for(const std::string& channel, const Stamp& stamp);
// Throws if a key is damaged.
Stamp stamp_in(const ImageDescription& file, const std::string& path);

// Describes an image as it is saved: with these frame keys in place of any that it has, and with
// one more if the file cannot have its element format.
SharedDescription with_frame_keys(const ImageDescription& image, const Metadata& keys);
// Describes a file's image without the frame keys, in another geometry.
SharedDescription without_frame_keys(const ImageDescription& file, const Geometry& geometry);
// The element format that a file's image had in its channel.
int32_t recorded_format(const ImageDescription& file);

}  // namespace cuvis_cuda::impl
