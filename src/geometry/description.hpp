#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.hpp"
#include "base/immovable.hpp"
#include "geometry/geometry.hpp"
#include "geometry/keys/metadata.hpp"

namespace cuvis_cuda::impl {

constexpr uint64_t kMaxMetadataEntries = 65536;
constexpr uint64_t kMaxMetadataBytes = 32 * kMiB;

// An image's geometry, wavelengths, metadata and comments. It is immutable, so callers may keep
// pointers into it.
class ImageDescription : Immovable {
 public:
  // Requires one finite wavelength per band, in nanometres, or none, and no empty or repeated key.
  // The keys are made canonical. They may be those of a whole ENVI header: `samples` and the like
  // are dropped, and `wavelength` is used if `wavelengths` is empty.
  ImageDescription(const Geometry& geometry, std::vector<double> wavelengths, Metadata metadata,
                   std::string comments = {});
  explicit ImageDescription(const cuvis_cuda_image_description_t& given);

  const Geometry& geometry() const { return geometry_; }
  const std::vector<double>& wavelengths() const { return wavelengths_; }
  // Rounded to whole nanometres, as the cuvis SDK's structs hold them.
  const std::vector<uint32_t>& rounded_wavelengths() const { return rounded_wavelengths_; }
  const Metadata& metadata() const { return metadata_; }
  const std::string& comments() const { return comments_; }
  // Finds a key by any of its spellings. Null if it is not there.
  const std::string* find(std::string_view key) const;
  // Returns the C API's struct, which points into this object.
  cuvis_cuda_image_description_t for_c() const;

 private:
  Geometry geometry_;
  std::vector<double> wavelengths_;
  std::vector<uint32_t> rounded_wavelengths_;
  std::string comments_;
  Metadata metadata_;
  std::vector<cuvis_cuda_metadata_t> metadata_for_c_;
};

// As the constructor from the C API's struct, but a height of 0, which stands for the lines of a
// line channel, gives the description of one line.
std::shared_ptr<const ImageDescription> describe_frame_or_line(
    cuvis_cuda_image_description_t given);

}  // namespace cuvis_cuda::impl
