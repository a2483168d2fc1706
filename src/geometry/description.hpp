#pragma once

#include <cstdint>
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

// What the bytes of an image mean. It never changes, so callers may keep pointers into it.
class ImageDescription : Immovable {
 public:
  // There is one finite wavelength per channel, in nanometres, or none; no key is empty or
  // repeated. The keys become canonical. They may be those of a whole header: `samples` and the
  // like are passed over, and `wavelength` gives the wavelengths if there are no others.
  ImageDescription(const Geometry& geometry, std::vector<double> wavelengths, Metadata metadata,
                   std::string comments = {});
  explicit ImageDescription(const cuvis_cuda_image_description_t& given);

  const Geometry& geometry() const { return geometry_; }
  const std::vector<double>& wavelengths() const { return wavelengths_; }
  const std::vector<uint32_t>& whole_wavelengths() const { return whole_wavelengths_; }
  const Metadata& metadata() const { return metadata_; }
  const std::string& comments() const { return comments_; }
  // Finds a key by any of its spellings. Null if it is not there.
  const std::string* find(std::string_view key) const;
  cuvis_cuda_image_description_t for_c() const;

 private:
  Geometry geometry_;
  std::vector<double> wavelengths_;
  std::vector<uint32_t> whole_wavelengths_;
  std::string comments_;
  Metadata metadata_;
  std::vector<cuvis_cuda_metadata_t> metadata_for_c_;
};

}  // namespace cuvis_cuda::impl
