/**
 * @file
 * What the bytes of an image mean.
 */
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "error.hpp"

namespace cuvis_cuda {

/** The type of an element. */
enum class Format {
  kUint8 = CUVIS_CUDA_FORMAT_UINT8,      ///< `uint8_t`
  kUint16 = CUVIS_CUDA_FORMAT_UINT16,    ///< `uint16_t`
  kUint32 = CUVIS_CUDA_FORMAT_UINT32,    ///< `uint32_t`
  kFloat32 = CUVIS_CUDA_FORMAT_FLOAT32,  ///< `float`
  kInt16 = CUVIS_CUDA_FORMAT_INT16,      ///< `int16_t`
  kInt32 = CUVIS_CUDA_FORMAT_INT32,      ///< `int32_t`
  kFloat64 = CUVIS_CUDA_FORMAT_FLOAT64,  ///< `double`
  kFloat16 = CUVIS_CUDA_FORMAT_FLOAT16   ///< IEEE 754 binary16
};

/** The order of the elements, which lie without gaps. */
enum class Layout {
  kBip = CUVIS_CUDA_LAYOUT_BIP,  ///< By pixel: `[height][width][channels]`.
  kBil = CUVIS_CUDA_LAYOUT_BIL,  ///< By line: `[height][channels][width]`.
  kBsq = CUVIS_CUDA_LAYOUT_BSQ   ///< By band: `[channels][height][width]`.
};

/** The shape and the element type of an image. */
struct Geometry {
  uint64_t width = 0;              ///< Pixels in a line.
  uint64_t height = 0;             ///< Lines.
  uint64_t channels = 0;           ///< Bands.
  Format format = Format::kUint8;  ///< The type of an element.
  Layout layout = Layout::kBip;    ///< The order of the elements.
};

/** Header keys with their values, in order. */
using Metadata = std::vector<std::pair<std::string, std::string>>;

/** All that an image says about its bytes. It owns its contents. */
struct Description {
  Geometry geometry = {};                ///< The shape and the element type.
  std::vector<double> wavelengths = {};  ///< Nanometres, one per channel, or none.
  /** The keys and values of an ENVI header that are neither geometry nor wavelengths. */
  Metadata metadata = {};
  std::string comments = {};  ///< The header's `;` comments without that sign, each ended by LF.
};

/** A choice of an image's bands, in at most one of three ways; see #cuvis_cuda_bands_t. */
struct Bands {
  std::vector<uint64_t> indices = {};    ///< Bands by number, from 0.
  std::vector<double> wavelengths = {};  ///< Or the nearest band to each of these nanometres.
  /** Or all bands from one wavelength up to and including another. */
  std::optional<std::pair<double, double>> range = {};
};

/** The format whose elements are @p T, if there is one. */
template <class T>
constexpr std::optional<Format> format_of() noexcept {
  using Element = std::remove_cv_t<T>;
  if (std::is_same_v<Element, uint8_t>) return Format::kUint8;
  if (std::is_same_v<Element, uint16_t>) return Format::kUint16;
  if (std::is_same_v<Element, uint32_t>) return Format::kUint32;
  if (std::is_same_v<Element, float>) return Format::kFloat32;
  if (std::is_same_v<Element, int16_t>) return Format::kInt16;
  if (std::is_same_v<Element, int32_t>) return Format::kInt32;
  if (std::is_same_v<Element, double>) return Format::kFloat64;
  return std::nullopt;
}

/** A format's name as NumPy spells it, such as "uint16". */
inline const char* format_name(Format format) noexcept {
  const char* name = "unknown";
  cuvis_cuda_format_get_name(static_cast<int>(format), &name);
  return name;
}

/** A layout's name: "bip", "bil" or "bsq". */
inline const char* layout_name(Layout layout) noexcept {
  const char* name = "unknown";
  cuvis_cuda_layout_get_name(static_cast<int>(layout), &name);
  return name;
}

/// @cond
namespace detail {

inline Geometry geometry_of(const cuvis_cuda_image_description_t& given) {
  return {given.width, given.height, given.channels, static_cast<Format>(given.format),
          static_cast<Layout>(given.layout)};
}

inline Description from_c(const cuvis_cuda_image_description_t& given) {
  Description copy{geometry_of(given)};
  if (given.wavelengths != nullptr) {
    copy.wavelengths.assign(given.wavelengths, given.wavelengths + given.channels);
  }
  for (uint64_t i = 0; i < given.metadata_count; ++i) {
    copy.metadata.emplace_back(given.metadata[i].key, given.metadata[i].value);
  }
  if (given.comments != nullptr) copy.comments = given.comments;
  return copy;
}

inline cuvis_cuda_image_description_t for_c(const Geometry& geometry) {
  auto given = sized<cuvis_cuda_image_description_t>();
  given.width = geometry.width;
  given.height = geometry.height;
  given.channels = geometry.channels;
  given.format = static_cast<int32_t>(geometry.format);
  given.layout = static_cast<int32_t>(geometry.layout);
  return given;
}

// The result points into `bands`.
inline cuvis_cuda_bands_t for_c(const char* operation, const Bands& bands) {
  auto given = sized<cuvis_cuda_bands_t>();
  if (!bands.indices.empty()) given.indices = bands.indices.data();
  if (!bands.wavelengths.empty()) given.wavelengths = bands.wavelengths.data();
  given.count = bands.indices.size() + bands.wavelengths.size();
  if (bands.range) {
    given.from_nm = bands.range->first;
    given.to_nm = bands.range->second;
    // C would take a range of 0 to 0 to mean all bands.
    if (given.from_nm == 0 && given.to_nm == 0) refuse(operation, "no band lies from 0 to 0 nm");
  }
  return given;
}

// The result points into `metadata`.
inline std::vector<cuvis_cuda_metadata_t> for_c(const char* operation, const Metadata& metadata) {
  std::vector<cuvis_cuda_metadata_t> entries;
  entries.reserve(metadata.size());
  for (const auto& [key, value] : metadata) {
    entries.push_back({c_text(operation, key), c_text(operation, value)});
  }
  return entries;
}

// Calls `use` with the C form of a description, which points into it.
template <class Use>
void with_c_description(const char* operation, const Description& description, Use use) {
  const auto& [geometry, wavelengths, metadata, comments] = description;
  // C gets no count, and would read one wavelength for each channel.
  if (!wavelengths.empty() && wavelengths.size() != geometry.channels) {
    refuse(operation, "there are " + std::to_string(wavelengths.size()) + " wavelengths for " +
                          std::to_string(geometry.channels) + " channels");
  }
  const auto entries = for_c(operation, metadata);
  auto given = for_c(geometry);
  given.wavelengths = wavelengths.empty() ? nullptr : wavelengths.data();
  given.metadata = entries.data();
  given.metadata_count = entries.size();
  given.comments = comments.empty() ? nullptr : c_text(operation, comments);
  use(given);
}

}  // namespace detail
/// @endcond

/** The sizes and strides of an image, in bytes. */
using Sizes = cuvis_cuda_sizes_t;

/** Throws for a geometry that no image can have. */
inline Sizes sizes_of(const Geometry& geometry) {
  const auto given = detail::for_c(geometry);
  return detail::output_of<cuvis_cuda_description_get_sizes>(&given);
}

/** The indices of a choice of bands, as a load or a conversion would pick them. */
inline std::vector<uint64_t> band_indices(const Description& image, const Bands& bands) {
  const auto choice = detail::for_c("band_indices", bands);
  std::vector<uint64_t> indices;
  detail::with_c_description("band_indices", image, [&](const auto& given) {
    auto count = detail::output_of<cuvis_cuda_bands_resolve>(&given, &choice, nullptr, 0U);
    indices.resize(count);
    check(cuvis_cuda_bands_resolve(&given, &choice, indices.data(), count, &count));
  });
  return indices;
}

}  // namespace cuvis_cuda
