#include "geometry/description.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <unordered_map>
#include <unordered_set>

#include "base/error.hpp"
#include "geometry/keys/file_type.hpp"
#include "geometry/keys/names.hpp"
#include "geometry/keys/values.hpp"
#include "geometry/keys/wavelengths.hpp"

namespace cuvis_cuda::impl {
namespace {

void check_metadata_size(uint64_t entries, uint64_t bytes) {
  if (entries > kMaxMetadataEntries || bytes > kMaxMetadataBytes) {
    fail(CUVIS_CUDA_ERROR_LIMIT,
         "the metadata is past the limit of {} keys, or of {} bytes with the comments",
         grouped(kMaxMetadataEntries), grouped(kMaxMetadataBytes));
  }
}

// Makes the keys canonical. If two spellings give the same key, the last wins, as in a header.
Metadata with_canonical_keys(Metadata given, uint64_t comment_bytes) {
  Metadata metadata;
  std::unordered_set<std::string> spellings;
  std::unordered_map<std::string, size_t> positions;
  uint64_t bytes = comment_bytes;
  check_metadata_size(given.size(), bytes);
  for (auto& [key, value] : given) {
    bytes += key.size() + value.size();
    check_metadata_size(given.size(), bytes);
    if (key.empty()) fail(CUVIS_CUDA_ERROR_ARGUMENT, "a metadata key is empty");
    if (!spellings.insert(ascii_lowercase(key)).second) {
      fail(CUVIS_CUDA_ERROR_ARGUMENT, "the metadata has the key \"{}\" twice",
           ascii_lowercase(key));
    }
    const auto [position, is_new] = positions.try_emplace(canonical_key(key), metadata.size());
    if (is_new) metadata.push_back({position->first, ""});
    metadata[position->second].value = std::move(value);
  }
  return metadata;
}

std::string as_whole_lines(std::string comments) {
  comments = envi::normal_text(std::move(comments));
  if (!comments.empty() && !comments.ends_with('\n')) comments += '\n';
  return comments;
}

std::vector<double> wavelengths_of(const cuvis_cuda_image_description_t& given) {
  if (given.wavelengths == nullptr) return {};
  return {given.wavelengths, given.wavelengths + checked_geometry_of(given).bands};
}

Metadata metadata_of(const cuvis_cuda_image_description_t& given) {
  Metadata metadata;
  uint64_t bytes = 0;
  check_metadata_size(given.metadata_count, bytes);
  for (uint64_t index = 0; index < given.metadata_count; ++index) {
    const auto* entry = given.metadata == nullptr ? nullptr : &given.metadata[index];
    if (entry == nullptr || entry->key == nullptr || entry->value == nullptr) {
      fail(CUVIS_CUDA_ERROR_ARGUMENT, "metadata entry {} is NULL", index);
    }
    bytes += std::strlen(entry->key) + std::strlen(entry->value);
    check_metadata_size(given.metadata_count, bytes);
    metadata.push_back({entry->key, entry->value});
  }
  return metadata;
}

}  // namespace

ImageDescription::ImageDescription(const Geometry& geometry, std::vector<double> wavelengths,
                                   Metadata metadata, std::string comments)
    : geometry_(geometry),
      wavelengths_(std::move(wavelengths)),
      comments_(as_whole_lines(std::move(comments))),
      metadata_(with_canonical_keys(std::move(metadata), comments_.size())) {
  geometry_.check();
  if (!wavelengths_.empty() && wavelengths_.size() != geometry_.bands) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "there are {} wavelengths for {} channels", wavelengths_.size(),
         geometry_.bands);
  }
  envi::remove_encoding_keys(metadata_);
  envi::adopt_wavelength_key(metadata_, wavelengths_, geometry_.bands);
  for (const double wavelength : wavelengths_) {
    if (!std::isfinite(wavelength)) {
      fail(CUVIS_CUDA_ERROR_ARGUMENT, "the wavelength of channel {} is not a finite number",
           rounded_wavelengths_.size());
    }
    rounded_wavelengths_.push_back(static_cast<uint32_t>(
        std::clamp<double>(std::round(wavelength), 0, std::numeric_limits<uint32_t>::max())));
  }
  for (const auto& [key, value] : metadata_)
    metadata_for_c_.push_back({key.c_str(), value.c_str()});
}

ImageDescription::ImageDescription(const cuvis_cuda_image_description_t& given)
    : ImageDescription(checked_geometry_of(given), wavelengths_of(given), metadata_of(given),
                       given.comments == nullptr ? "" : given.comments) {}

std::shared_ptr<const ImageDescription> describe_frame_or_line(
    cuvis_cuda_image_description_t given) {
  given.height = std::max<uint64_t>(given.height, 1);
  return std::make_shared<const ImageDescription>(given);
}

const std::string* ImageDescription::find(std::string_view key) const {
  const auto entry = std::ranges::find(metadata_, canonical_key(key), &MetadataEntry::key);
  return entry == metadata_.end() ? nullptr : &entry->value;
}

cuvis_cuda_image_description_t ImageDescription::for_c() const {
  return {.struct_size = sizeof(cuvis_cuda_image_description_t),
          .width = geometry_.width,
          .height = geometry_.height,
          .channels = geometry_.bands,
          .format = geometry_.format,
          .layout = geometry_.layout,
          .wavelengths = wavelengths_.empty() ? nullptr : wavelengths_.data(),
          .metadata = metadata_.empty() ? nullptr : metadata_for_c_.data(),
          .metadata_count = metadata_.size(),
          .comments = comments_.empty() ? nullptr : comments_.c_str()};
}

}  // namespace cuvis_cuda::impl
