#include "live/playlist.hpp"

#include <algorithm>
#include <utility>

#include "base/progress.hpp"
#include "cube/library.hpp"
#include "cuvis_cuda/measurement.hpp"
#include "cuvis_cuda/memory.hpp"
#include "cuvis_cuda/transfer.hpp"

namespace cli {
namespace {

using cuvis_cuda::Measurement;

// The subscribers' models need the device more than a replay does.
uint64_t default_cache_bytes(int device) {
  return std::min<uint64_t>(1'000'000'000, cuvis_cuda::available_memory(device) / 8);
}

// A load checks the header and tells the size before it reads any data.
uint64_t size_of_cube_in(const std::string& path, int device) {
  uint64_t size = 0;
  const auto cancel = [&](uint64_t /*done*/, uint64_t total) {
    size = total;
    return false;
  };
  try {
    Measurement::load(path, device, {.progress = cancel});
  } catch (const cuvis_cuda::Error& error) {
    if (error.kind() != cuvis_cuda::ErrorKind::kCancelled) throw;
  }
  return size;
}

}  // namespace

Playlist::Playlist(std::vector<std::string> paths, int device, std::optional<uint64_t> cache_bytes)
    : paths_(std::move(paths)), device_(device) {
  Buffer first = load_cube(paths_.front(), {device});
  description_ = without_notes(first.description());
  frame_size_ = first.size();
  const uint64_t room = (cache_bytes ? *cache_bytes : default_cache_bytes(device)) / frame_size_;
  const uint64_t cached = std::clamp<uint64_t>(room, 1, length());
  cache_ = cuvis_cuda::allocate(device, cached * frame_size_);
  keep(checked(std::move(first), paths_.front()));

  ProgressBar bar("Checking files");
  for (size_t index = 1; index < length(); ++index) {
    bar.update(index, length());
    const std::string& path = paths_[index];
    if (index < cached) {
      keep(load(path));
    } else if (size_of_cube_in(path, device) != frame_size_) {
      load(path);  // which refuses it by its shape
    }
  }
  cuvis_cuda::trim(device);
}

Playlist::Entry Playlist::at(size_t index) {
  if (index < cached_stamps_.size()) {
    return {cache_.slice(index * frame_size_, frame_size_), cached_stamps_[index]};
  }
  // They were shown when the file was checked.
  show_library_warnings(false);
  Entry entry = load(paths_[index]);
  show_library_warnings(true);
  return entry;
}

void Playlist::keep(const Entry& entry) {
  cuvis_cuda::copy(cache_, cached_stamps_.size() * frame_size_, entry.bytes, 0, frame_size_);
  cached_stamps_.push_back(entry.stamp);
}

Playlist::Entry Playlist::load(const std::string& path) {
  return checked(Measurement::load(path, device_).image(), path);
}

Playlist::Entry Playlist::checked(Buffer cube, const std::string& path) {
  const Description image = cube.description();
  const std::string& first = paths_.front();
  const std::string shape = shape_of(description_.geometry);
  if (shape_of(image.geometry) != shape) {
    throw Failure("mismatch", text("{} is {}, but {} is {}; a channel's frames have one shape",
                                   path, shape_of(image.geometry), first, shape));
  }
  if (image.wavelengths != description_.wavelengths) {
    throw Failure("mismatch",
                  text("{} has other wavelengths than {}; a channel's frames all have the same",
                       path, first));
  }
  if (!has_noted_other_keys_ && without_notes(image).metadata != description_.metadata) {
    has_noted_other_keys_ = true;
    console::note(
        text("cuvis-cuda: warning: all frames carry the header keys of {}, though {} "
             "has others",
             first, path));
  }
  return {std::move(cube), stamp_of(image, path)};
}

}  // namespace cli
