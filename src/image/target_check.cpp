#include "image/target_check.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "geometry/keys/lists.hpp"
#include "geometry/keys/values.hpp"
#include "image/band_match.hpp"
#include "image/header_keys.hpp"
#include "image/no_data.hpp"

namespace cuvis_cuda::impl {
namespace {

[[noreturn]] void refuse_target(std::string_view key, const ImageDescription& result,
                                const ImageDescription& target) {
  const auto value_in = [&](const ImageDescription& image) {
    const std::string* value = image.find(key);
    return value == nullptr ? std::string("none") : envi::excerpt(*value);
  };
  fail(CUVIS_CUDA_ERROR_ARGUMENT,
       "the {} differs: the result has {}, and the target has {}; make the target from the "
       "result's description",
       key, value_in(result), value_in(target));
}

bool are_same_numbers(std::string_view one, std::string_view other) {
  return std::ranges::equal(words_in(one), words_in(other),
                            [](const auto& left, const auto& right) {
                              const auto number = envi::parse_number(left);
                              return number ? number == envi::parse_number(right) : left == right;
                            });
}

bool have_same_no_data(const ImageDescription& one, const ImageDescription& other) {
  const std::string* text = one.find(kNoDataKey);
  const std::string* other_text = other.find(kNoDataKey);
  // Equal text is not parsed, since no_data_of() refuses a list of different numbers.
  return (text != nullptr && other_text != nullptr && *text == *other_text) ||
         is_same_no_data(no_data_of(one).value_or(NAN), no_data_of(other).value_or(NAN));
}

}  // namespace

void require_same_no_data(const ImageDescription& result, const ImageDescription& target) {
  if (!have_same_no_data(result, target)) refuse_target(kNoDataKey, result, target);
}

void require_same_unit(const ImageDescription& source, const ImageDescription& result,
                       const ImageDescription& target) {
  for (const auto& [key, stated] : target.metadata()) {
    if (!is_unit_key(key)) continue;
    // If neither the source nor the result has the key, whoever created the target knows more about
    // the unit than this library, and is trusted.
    const std::string* own = result.find(key);
    const bool is_true =
        own == nullptr ? source.find(key) == nullptr : are_same_numbers(*own, stated);
    if (!is_true) refuse_target(key, result, target);
  }
}

void require_same_georeferencing(const ImageDescription& result, const ImageDescription& target) {
  for (const auto& [key, stated] : target.metadata()) {
    const std::string* own = is_georeferencing_key(key) ? result.find(key) : nullptr;
    if (own != nullptr && !are_same_numbers(*own, stated)) refuse_target(key, result, target);
  }
}

void require_fits_channel(const ImageDescription& image, const ImageDescription& frame) {
  if (&image == &frame) return;
  require_same_wavelengths({"the image", image.wavelengths()},
                           {"the channel", frame.wavelengths()});
  for (const auto& [key, stated] : frame.metadata()) {
    const bool is_no_data = key == kNoDataKey;
    if (!is_no_data && !is_unit_key(key) && !is_georeferencing_key(key)) continue;
    const std::string* own = image.find(key);
    if (own == nullptr || *own == stated) continue;
    if (is_no_data ? have_same_no_data(image, frame) : are_same_numbers(*own, stated)) continue;
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "the {} differs: the image has {}, and the channel has {}; every frame carries the "
         "channel's keys, so create it with only those that hold for all",
         key, envi::excerpt(*own), envi::excerpt(stated));
  }
}

}  // namespace cuvis_cuda::impl
