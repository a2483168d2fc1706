#include "live/playlist.hpp"

#include <algorithm>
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

void require_alike(const Description& image, const std::string& path, const Description& model,
                   const std::string& first) {
  if (shape_of(image.geometry) != shape_of(model.geometry)) {
    throw Failure("mismatch",
                  text("{} is {}, but {} is {}; a channel's frames have one shape", path,
                       shape_of(image.geometry), first, shape_of(model.geometry)));
  }
  if (image.wavelengths != model.wavelengths) {
    throw Failure("mismatch",
                  text("{} has other wavelengths than {}; a channel's frames all have the same",
                       path, first));
  }
}

}  // namespace

Playlist::Playlist(std::vector<std::string> paths, const Request& request, int device,
                   std::optional<uint64_t> cache_bytes)
    : paths_(std::move(paths)),
      device_(device),
      scene_(without_notes(describe_file(paths_.front()))),
      converter_(request, paths_.front(), scene_, device) {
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
    return {cache_.slice(index * frame_size(), frame_size()), cached_stamps_[index], true};
  }
  return loaded(load_quietly(paths_[index], device_, converter_.part()), index);
}

void Playlist::put(const Entry& entry, const Buffer& target) const {
  if (entry.is_converted) {
    cuvis_cuda::copy(target, entry.bytes);
  } else {
    converter_.run(entry.bytes, target);
  }
}

void Playlist::check_headers() const {
  ProgressBar bar("Checking files");
  bool has_noted_other_keys = false;
  for (size_t index = 1; index < length(); ++index) {
    bar.update(index, length());
    const std::string& path = paths_[index];
    const Description image = describe_file(path);
    require_alike(image, path, scene_, paths_.front());
    stamp_of(image, path);  // which refuses damaged notes
    if (has_noted_other_keys || without_notes(image).metadata == scene_.metadata) continue;
    has_noted_other_keys = true;
    console::note(
        text("cuvis-cuda: warning: all frames carry the header keys of {}, though {} has others",
             paths_.front(), path));
  }
}

// The file may have been replaced since its header was checked.
Playlist::Entry Playlist::loaded(Buffer part, size_t index) {
  const Description image = part.description();
  if (index == 0) first_part_ = image;
  require_alike(image, paths_[index], first_part_, paths_.front());
  return {std::move(part), stamp_of(image, paths_[index]), false};
}

}  // namespace cli
