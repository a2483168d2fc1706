#include "live/playlist.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "base/progress.hpp"
#include "cuvis_cuda/memory.hpp"
#include "cuvis_cuda/transfer.hpp"

namespace cli {
namespace {

// The subscribers' models need the device more than a replay does.
uint64_t default_cache_bytes(int device) {
  return std::min<uint64_t>(1'000'000'000, cuvis_cuda::available_memory(device) / 8);
}

void require_same_shape(const Description& image, const std::string& path, const Description& model,
                        const std::string& first) {
  if (shape_of(image.geometry) != shape_of(model.geometry)) {
    throw Failure("mismatch",
                  text("{} is {}, but {} is {}; a channel's frames have one shape", path,
                       shape_of(image.geometry), first, shape_of(model.geometry)));
  }
}

// Leaves out of the frames' description what is not true of another file. The no-data value has
// been checked, and holds for a file that has no no-data too.
void keep_what_is_shared(Description& frames, const Description& first, const Description& other) {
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

Playlist::Playlist(std::vector<std::string> paths, const Request& request, int device,
                   std::optional<uint64_t> cache_bytes)
    : paths_(std::move(paths)),
      device_(device),
      scene_(without_notes(describe_file(paths_.front()))),
      converter_(request, paths_.front(), scene_, device),
      description_(converter_.result()) {
  check_headers();
  const uint64_t room = (cache_bytes ? *cache_bytes : default_cache_bytes(device)) / frame_size();
  const uint64_t cached = std::clamp<uint64_t>(room, 1, length());
  cache_ = cuvis_cuda::allocate(device, cached * frame_size());
  for (size_t index = 0; index < cached; ++index) {
    const Entry entry = loaded(load_part(paths_[index], device, converter_.part()), index);
    put(entry, cache_.slice(index * frame_size(), frame_size()));
    cached_stamps_.push_back(entry.stamp);
  }
  cuvis_cuda::trim(device);
}

Playlist::Entry Playlist::at(size_t index) {
  if (index < cached_stamps_.size()) {
    return {cache_.slice(index * frame_size(), frame_size()), cached_stamps_[index], index, true};
  }
  return loaded(load_quietly(paths_[index], device_, converter_.part()), index);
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
    throw Failure(failure.kind(), text("{}: {}", paths_[entry.index], failure.what()));
  }
}

void Playlist::check_headers() {
  ProgressBar bar("Checking files");
  const Description first = converter_.rehearse(paths_.front(), scene_);
  bool has_noted_other_keys = false;
  for (size_t index = 1; index < length(); ++index) {
    bar.update(index, length());
    const std::string& path = paths_[index];
    const Description noted = describe_file(path);
    require_same_shape(noted, path, scene_, paths_.front());
    stamp_of(noted, path);  // which refuses damaged notes
    const Description image = without_notes(noted);
    const bool has_same_keys = image.metadata == scene_.metadata;
    if (has_same_keys && image.wavelengths == scene_.wavelengths &&
        image.comments == scene_.comments) {
      continue;
    }
    keep_what_is_shared(description_, first, converter_.rehearse(path, image));
    if (has_same_keys || std::exchange(has_noted_other_keys, true)) continue;
    console::note(
        text("cuvis-cuda: warning: the frames carry only those header keys of {} that all "
             "files share, since {} has others",
             paths_.front(), path));
  }
}

// The file may have been replaced since its header was checked. Converter::run() checks its keys.
Playlist::Entry Playlist::loaded(Buffer part, size_t index) {
  const std::string& path = paths_[index];
  const Description image = part.description();
  if (cached_stamps_.empty()) first_part_ = image;
  require_same_shape(image, path, first_part_, paths_.front());
  if (image.wavelengths != first_part_.wavelengths) {
    const Description whole = describe_file(path);
    require_same_shape(whole, path, scene_, paths_.front());
    require_same_wavelengths(path, whole, paths_.front(), scene_);
  }
  return {std::move(part), stamp_of(image, path), index, false};
}

}  // namespace cli
