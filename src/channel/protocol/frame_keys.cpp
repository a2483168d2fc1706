#include "channel/protocol/frame_keys.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "geometry/keys/names.hpp"

namespace cuvis_cuda::impl {
namespace {

// Collects encoded keys up to the limits.
class Encoder {
 public:
  // Returns false if the key has no room.
  bool add(size_t image, std::string_view key, std::string_view value) {
    if (count_ == CUVIS_CUDA_FRAME_MAX_KEYS ||
        !fits(text_bytes_, key.size() + value.size(), CUVIS_CUDA_FRAME_MAX_KEY_BYTES)) {
      return false;
    }
    ++count_;
    text_bytes_ += key.size() + value.size();
    bytes_.append(1, static_cast<char>(image))
        .append(key)
        .append(1, '\0')
        .append(value)
        .append(1, '\0');
    return true;
  }
  std::string& bytes() { return bytes_; }

 private:
  std::string bytes_;
  uint64_t count_ = 0;
  uint64_t text_bytes_ = 0;
};

// Returns the canonical names of the keys.
std::unordered_set<std::string> add_given_keys(Encoder& encoder,
                                               const cuvis_cuda_publish_options_t& options) {
  std::unordered_set<std::string> names;
  for (uint64_t index = 0; index < options.metadata_count; ++index) {
    const auto* entry = options.metadata == nullptr ? nullptr : &options.metadata[index];
    if (entry == nullptr || entry->key == nullptr || entry->value == nullptr) {
      fail(CUVIS_CUDA_ERROR_ARGUMENT, "metadata entry {} is NULL", index);
    }
    if (!encoder.add(0, entry->key, entry->value)) {
      fail(CUVIS_CUDA_ERROR_LIMIT,
           "a frame carries up to {} keys of {} bytes in all, and \"{:.80}\" is past that; give "
           "the keys that do not change to the channel",
           grouped(CUVIS_CUDA_FRAME_MAX_KEYS), grouped(CUVIS_CUDA_FRAME_MAX_KEY_BYTES), entry->key);
    }
    names.insert(canonical_key(entry->key));
  }
  return names;
}

// Returns the image's keys that the channel lacks or has with another value, the shortest first.
std::vector<const MetadataEntry*> differing_keys(const Metadata& image, const Metadata& channel) {
  if (image == channel) return {};
  std::unordered_map<std::string_view, std::string_view> known;
  for (const auto& [key, value] : channel) known.emplace(key, value);
  std::vector<const MetadataEntry*> differing;
  for (const MetadataEntry& entry : image) {
    const auto found = known.find(entry.key);
    if (found == known.end() || found->second != entry.value) differing.push_back(&entry);
  }
  std::ranges::stable_sort(differing, {},
                           [](const MetadataEntry* entry) { return entry->value.size() / kKiB; });
  return differing;
}

std::string_view take_text(std::string_view& bytes) {
  const size_t length = bytes.find('\0');
  if (length == std::string_view::npos)
    fail(CUVIS_CUDA_ERROR_DAMAGED, "a frame's keys are cut short");
  const std::string_view text = bytes.substr(0, length);
  bytes.remove_prefix(length + 1);
  return text;
}

FrameFormat::Description with_keys(const ImageDescription& image, const Metadata& own) {
  std::unordered_set<std::string> replaced;
  for (const MetadataEntry& entry : own) replaced.insert(canonical_key(entry.key));
  Metadata all = image.metadata();
  std::erase_if(all, [&](const MetadataEntry& entry) { return replaced.contains(entry.key); });
  all.insert(all.end(), own.begin(), own.end());
  return std::make_shared<const ImageDescription>(image.geometry(), image.wavelengths(),
                                                  std::move(all), image.comments());
}

}  // namespace

FrameKeys encode_frame_keys(const FrameFormat& format, const cuvis_cuda_publish_options_t& options,
                            std::span<const KeyedImage> sources) {
  Encoder encoder;
  const auto given = add_given_keys(encoder, options);
  // What a subscriber could not read is refused here.
  if (!given.empty()) describe_with_keys(format, encoder.bytes());
  std::string left_out;
  for (size_t image = 0; image < sources.size(); ++image) {
    for (const MetadataEntry* entry :
         differing_keys(sources[image].image->description()->metadata(),
                        format.images()[image].description->metadata())) {
      if (image == 0 && given.contains(entry->key)) continue;
      if (!encoder.add(image, entry->key, entry->value) && left_out.empty()) left_out = entry->key;
    }
  }
  return {std::move(encoder.bytes()), std::move(left_out)};
}

std::vector<FrameFormat::Description> describe_with_keys(const FrameFormat& format,
                                                         std::string_view keys) {
  std::vector<Metadata> own(format.images().size());
  while (!keys.empty()) {
    const auto image = static_cast<uint8_t>(keys.front());
    keys.remove_prefix(1);
    if (image >= own.size())
      fail(CUVIS_CUDA_ERROR_DAMAGED, "a frame has keys for an image that it lacks");
    own[image].push_back({std::string(take_text(keys)), std::string(take_text(keys))});
  }
  std::vector<FrameFormat::Description> descriptions;
  for (size_t image = 0; image < own.size(); ++image) {
    const auto& common = format.images()[image].description;
    descriptions.push_back(own[image].empty() ? common : with_keys(*common, own[image]));
  }
  return descriptions;
}

}  // namespace cuvis_cuda::impl
