#include "live/playlist.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "common/progress.hpp"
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
      device_(device),
      scene_(without_frame_keys(describe_file(paths_.front()))),
      converter_(conversion, paths_.front(), scene_, device),
      description_(converter_.result()) {
  check_headers();
  const uint64_t cache_bytes =
      cache_megabytes ? *cache_megabytes * uint64_t{1'000'000} : default_cache_bytes(device);
  const uint64_t cached = std::clamp<uint64_t>(cache_bytes / frame_size(), 1, length());
  cache_ = cuvis_cuda::allocate(device, cached * frame_size());
  for (size_t index = 0; index < cached; ++index) {
    const Entry entry = make_entry(load_part(paths_[index], device, converter_.part()), index);
    put(entry, cache_.slice(index * frame_size(), frame_size()));
    cached_metadata_.push_back(entry.recorded);
  }
  cuvis_cuda::trim(device);
}

Playlist::Entry Playlist::at(size_t index) {
  if (index < cached_metadata_.size()) {
    return {cache_.slice(index * frame_size(), frame_size()), cached_metadata_[index], index, true};
  }
  return make_entry(load_without_warnings(paths_[index], device_, converter_.part()), index);
}

void Playlist::put(const Entry& entry, const Buffer& target) const {
  if (entry.is_converted) {
    cuvis_cuda::copy(target, entry.bytes);
    return;
  }
  try {
    converter_.run(entry.bytes, target);
  } catch (const cuvis_cuda::Error&) {
    const Failure failure = current_failure();
    throw Failure(failure.kind(), format_text("{}: {}", paths_[entry.index], failure.what()));
  }
}

void Playlist::check_headers() {
  ProgressBar bar("Checking files");
  const Description first = converter_.rehearse(paths_.front(), scene_);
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
    keep_shared_keys(description_, first, converter_.rehearse(path, image));
    if (has_same_keys || std::exchange(has_noted_other_keys, true)) continue;
    console::note(
        format_text("cuvis-cuda: warning: the frames carry only those header keys of {} that all "
                    "files share, since {} has others",
                    paths_.front(), path));
  }
}

// Checks the shape and wavelengths again, because the file may have been replaced since
// check_headers(). Converter::run() checks the header keys.
Playlist::Entry Playlist::make_entry(Buffer part, size_t index) {
  const std::string& path = paths_[index];
  const Description image = part.description();
  if (cached_metadata_.empty()) first_part_ = image;
  require_same_shape(image, path, first_part_, paths_.front());
  if (image.wavelengths != first_part_.wavelengths) {
    const Description whole = describe_file(path);
    require_same_shape(whole, path, scene_, paths_.front());
    require_same_wavelengths(path, whole, paths_.front(), scene_);
  }
  return {std::move(part), read_frame_keys(image, path), index, false};
}

}  // namespace cli
