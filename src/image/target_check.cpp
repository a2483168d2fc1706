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

}  // namespace

void require_same_no_data(const ImageDescription& result, const ImageDescription& target) {
  const std::string* own = result.find(kNoDataKey);
  const std::string* stated = target.find(kNoDataKey);
  if (own != nullptr && stated != nullptr && *own == *stated) return;
  if (!is_same_no_data(no_data_of(result).value_or(NAN), no_data_of(target).value_or(NAN))) {
    refuse_target(kNoDataKey, result, target);
  }
}

void require_same_unit(const ImageDescription& source, const ImageDescription& result,
                       const ImageDescription& target) {
  for (const auto& [key, stated] : target.metadata()) {
    if (!states_unit(key)) continue;
    // Where neither the source nor the result has the key, the target's maker knows more than we
    // do.
    const std::string* own = result.find(key);
    const bool is_true =
        own == nullptr ? source.find(key) == nullptr : are_same_numbers(*own, stated);
    if (!is_true) refuse_target(key, result, target);
  }
}

void require_same_place(const ImageDescription& result, const ImageDescription& target) {
  for (const auto& [key, stated] : target.metadata()) {
    const std::string* own = states_place(key) ? result.find(key) : nullptr;
    if (own != nullptr && !are_same_numbers(*own, stated)) refuse_target(key, result, target);
  }
}

void require_fits_channel(const ImageDescription& image, const ImageDescription& frame) {
  if (&image == &frame) return;
  require_same_wavelengths({"the image", image.wavelengths()},
                           {"the channel", frame.wavelengths()});
  for (const auto& [key, stated] : frame.metadata()) {
    const bool is_no_data = key == kNoDataKey;
    if (!is_no_data && !states_unit(key) && !states_place(key)) continue;
    const std::string* own = image.find(key);
    if (own == nullptr || *own == stated) continue;
    if (is_no_data
            ? is_same_no_data(no_data_of(image).value_or(NAN), no_data_of(frame).value_or(NAN))
            : are_same_numbers(*own, stated)) {
      continue;
    }
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "the {} differs: the image has {}, and the channel has {}; every frame carries the "
         "channel's keys, so create it with only those that hold for all",
         key, envi::excerpt(*own), envi::excerpt(stated));
  }
}

}  // namespace cuvis_cuda::impl
