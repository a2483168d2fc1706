#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.hpp"
#include "base/immovable.hpp"
#include "cuvis_cuda/image.h"

namespace cuvis_cuda::impl {

constexpr uint64_t kMaxImageSide = (uint64_t{1} << 31) - 1;
constexpr uint64_t kMaxChannels = uint64_t{1} << 20;
constexpr uint64_t kMaxImageBytes = uint64_t{1} << 46;
constexpr uint64_t kMaxMetadataEntries = 65536;
constexpr uint64_t kMaxMetadataBytes = 32 * kMiB;

// The format and the layout are plain numbers until check() has seen them.
struct Geometry {
  uint64_t width = 0;
  uint64_t height = 0;
  uint64_t channels = 0;
  int32_t format = 0;
  int32_t layout = CUVIS_CUDA_LAYOUT_BIP;

  bool operator==(const Geometry&) const = default;

  // Throws for an unknown format or layout, an extent of 0, or a size past the limits.
  void check() const;
  uint64_t elements() const { return width * height * channels; }
  uint64_t bytes() const;
  // "43 x 31 x 580 uint16"
  std::string summary() const;
};

// Each throws for an unknown number.
uint64_t element_size(int32_t format);
std::string_view format_name(int32_t format);
std::string_view layout_name(int32_t layout);

struct MetadataEntry {
  std::string key;
  std::string value;
};
using Metadata = std::vector<MetadataEntry>;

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
