#include "recording/player/matching.hpp"

#include <unordered_map>

#include "geometry/keys/values.hpp"
#include "image/header_keys.hpp"

namespace cuvis_cuda::impl {
namespace {

// The keys of `one` that `other` has with the same value, or those that it does not.
Metadata keys_by_agreement(const ImageDescription& one, const ImageDescription& other,
                           bool agrees) {
  std::unordered_map<std::string_view, std::string_view> others;
  for (const auto& [key, value] : other.metadata()) others.emplace(key, value);
  Metadata keys;
  for (const MetadataEntry& entry : one.metadata()) {
    const auto found = others.find(entry.key);
    if ((found != others.end() && found->second == entry.value) == agrees) keys.push_back(entry);
  }
  return keys;
}

}  // namespace

void require_same_geometry(const Geometry& image, const Geometry& first) {
  if (image == first) return;
  fail(CUVIS_CUDA_ERROR_ARGUMENT, "the image is {}, and the channel's is {}", image.summary(),
       first.summary());
}

void require_same_meaning(const ImageDescription& image, const ImageDescription& first) {
  for (const Metadata& keys :
       {keys_by_agreement(image, first, false), keys_by_agreement(first, image, false)}) {
    for (const MetadataEntry& entry : keys) {
      if (entry.key != kNoDataKey && !is_unit_key(entry.key)) continue;
      const auto value_in = [&](const ImageDescription& side) {
        const std::string* value = side.find(entry.key);
        return value == nullptr ? std::string("none") : envi::excerpt(*value);
      };
      fail(CUVIS_CUDA_ERROR_ARGUMENT, "the {} differs: the file has {}, and the channel has {}",
           entry.key, value_in(image), value_in(first));
    }
  }
}

SharedDescription shared_with(const SharedDescription& shared, const ImageDescription& image) {
  Metadata keys = keys_by_agreement(*shared, image, true);
  const bool shares_comments = shared->comments().empty() || shared->comments() == image.comments();
  if (keys.size() == shared->metadata().size() && shares_comments) return shared;
  return std::make_shared<ImageDescription>(shared->geometry(), shared->wavelengths(),
                                            std::move(keys),
                                            shares_comments ? shared->comments() : "");
}

}  // namespace cuvis_cuda::impl
