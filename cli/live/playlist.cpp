#include "live/playlist.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "common/progress.hpp"
#include "cube/library.hpp"
#include "cuvis_cuda/memory.hpp"
#include "cuvis_cuda/transfer.hpp"

namespace cli {
namespace {

// Leaves most of the device's memory to the subscribers, which may run models on it.
uint64_t default_cache_bytes(int device) {
  return std::min<uint64_t>(1'000'000'000, cuvis_cuda::available_memory(device) / 8);
}

void require_same_shape(const Description& image, const std::string& path, const Description& model,
                        const std::string& first) {
  if (format_shape(image.geometry) != format_shape(model.geometry)) {
    throw Failure("mismatch",
                  format_text("{} is {}, but {} is {}; a channel's frames have one shape", path,
                              format_shape(image.geometry), first, format_shape(model.geometry)));
  }
}

// Removes from the frames' description the keys and comments in which another file differs. The
// no-data value stays: it has been checked, and does no harm to a file without one.
void keep_shared_keys(Description& frames, const Description& first, const Description& other) {
  const std::map<std::string, std::string> own(first.metadata.begin(), first.metadata.end());
  const std::map<std::string, std::string> others(other.metadata.begin(), other.metadata.end());
  std::erase_if(frames.metadata, [&](const auto& entry) {
    const auto& key = entry.first;
    if (key == "data ignore value" || !own.contains(key)) return false;
    return !others.contains(key) || others.at(key) != own.at(key);
  });
  if (other.comments != first.comments) frames.comments.clear();
}

}  // namespace

Playlist::Playlist(std::vector<std::string> paths, const ConversionArguments& conversion,
                   int device, std::optional<uint32_t> cache_megabytes)
    : paths_(std::move(paths)),
      scene_(without_frame_keys(describe_file(paths_.front()))),
      converter_(conversion, paths_.front(), scene_, device),
      description_(converter_.result()) {
  check_headers();
  const uint64_t cache_bytes =
      cache_megabytes ? *cache_megabytes * uint64_t{1'000'000} : default_cache_bytes(device);
  const uint64_t cached = std::clamp<uint64_t>(cache_bytes / frame_size(), 1, length());
  cache_ = cuvis_cuda::allocate(device, cached * frame_size());
  for (size_t index = 0; index < cached; ++index) {
    const Buffer frame = cache_.slice(index * frame_size(), frame_size()).as_image(description_);
    cached_metadata_.push_back(load(index, frame, true));
  }
  cuvis_cuda::trim(device);
}

RecordedMetadata Playlist::put(size_t index, const Buffer& slot) {
  if (index >= cached_metadata_.size()) return load(index, slot, false);
  cuvis_cuda::copy(slot, cache_.slice(index * frame_size(), frame_size()));
  return cached_metadata_[index];
}

RecordedMetadata Playlist::load(size_t index, const Buffer& target, bool shows_progress) {
  const std::string& path = paths_[index];
  converter_.load_into(path, target, shows_progress);
  const WarningsHidden hidden;
  return read_frame_keys(describe_file(path), path);
}

void Playlist::check_headers() {
  ProgressBar bar("Checking files");
  const Description first = converter_.result();
  bool has_noted_other_keys = false;
  for (size_t index = 1; index < length(); ++index) {
    bar.update(index, length());
    const std::string& path = paths_[index];
    const Description header = describe_file(path);
    require_same_shape(header, path, scene_, paths_.front());
    read_frame_keys(header, path);  // throws if they are damaged
    const Description image = without_frame_keys(header);
    const bool has_same_keys = image.metadata == scene_.metadata;
    if (has_same_keys && image.wavelengths == scene_.wavelengths &&
        image.comments == scene_.comments) {
      continue;
    }
    keep_shared_keys(description_, first, converter_.result_for(path));
    if (has_same_keys || std::exchange(has_noted_other_keys, true)) continue;
    console::note(
        format_text("cuvis-cuda: warning: the frames carry only those header keys of {} that all "
                    "files share, since {} has others",
                    paths_.front(), path));
  }
}

}  // namespace cli
