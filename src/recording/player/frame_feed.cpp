#include <algorithm>

#include "image/band_match.hpp"
#include "image/image.hpp"
#include "io/load.hpp"
#include "recording/player/feed.hpp"

namespace cuvis_cuda::impl {
namespace {

constexpr uint64_t kCacheAlignment = 16;

// Leaves most of the device's memory to the subscribers, which may run models on it.
uint64_t default_cache_bytes(const Device& device) {
  return std::min<uint64_t>(1'000'000'000, device.free_memory() / 8);
}

// Describes a file to a conversion without the recorder's keys.
SourceFile conversion_source(const std::string& path,
                             const std::shared_ptr<const CubeReader>& reader) {
  SourceFile file = as_source_file(path, reader);
  file.description = without_frame_keys(*file.description, file.description->geometry());
  return file;
}

// Plays each file as a frame, with its companion images. The first few frames are cached on the
// device, converted. Each of the others is loaded again whenever its turn comes.
class FrameFeed final : public Feed {
 public:
  FrameFeed(Playlist playlist, Device& device, const PlayerRequest& request)
      : playlist_(std::move(playlist)),
        device_(device),
        options_(request.publisher),
        conversion_(request.conversion) {
    if (request.options.first_line != 0 || request.options.lines != 0) {
      fail(CUVIS_CUDA_ERROR_ARGUMENT,
           "first_line and lines are for line channels; crop frames with a conversion");
    }
    check_headers(request.progress);
    fill_cache(request.options.cache_bytes, request.progress);
  }

  uint64_t length() const override { return playlist_.paths.size(); }

  std::unique_ptr<Publisher> open_channel(const std::string& name) const override {
    return std::make_unique<Publisher>(
        name, device_, FrameFormat::of_measurement(images_at(0, shared_)), options_);
  }

  Stamp prepare(uint64_t index, const Progress& progress) override {
    const uint64_t last_sequence = next_.stamp.sequence;
    next_ = index < cached_.size() ? cached_[index] : load(index, cached_.size(), progress);
    next_.stamp.restarts = next_.stamp.sequence == last_sequence + 1 + next_.stamp.missed ? 0 : 1;
    return next_.stamp;
  }

  void publish(const Publisher& publisher, const Publisher::Options& options,
               Deadline deadline) const override {
    publisher.publish_images(next_.images, deadline, options);
  }

 private:
  // A frame on the device. Its images have all their own keys.
  struct Frame {
    Stamp stamp;
    std::vector<KeyedImage> images;
  };

  // A frame's files, the cube's first, and the images that they become.
  struct OpenFrame {
    std::vector<std::shared_ptr<const CubeReader>> readers;
    std::vector<SharedDescription> images;
  };

  // Describes one of a frame's images, and checks it against the first frame's.
  SharedDescription describe(const std::string& path,
                             const std::shared_ptr<const CubeReader>& reader, size_t image) const {
    const bool is_converted = image == 0 && conversion_;
    const StoredCube& file = reader->cube();
    const SharedDescription found =
        is_converted ? conversion_->outcome_for(conversion_source(path, reader), nullptr).result
                     : file.description;
    Geometry geometry = found->geometry();
    if (!is_converted) {
      geometry = image == 0 ? playlist_.source_geometry(file) : file.geometry();
      if (playlist_.is_recording) geometry.format = recorded_format(*found);
    }
    if (shared_.empty()) return without_frame_keys(*found, geometry);

    const ImageDescription& channel = *shared_[image];
    geometry.layout = channel.geometry().layout;
    require_same_geometry(geometry, channel.geometry());
    // A conversion has compared the wavelengths already, with the tolerance of all the bands.
    if (!is_converted) {
      require_same_wavelengths({"the file", found->wavelengths()},
                               {"the channel", channel.wavelengths()});
    }
    return without_frame_keys(
        {geometry, channel.wavelengths(), found->metadata(), found->comments()}, geometry);
  }

  OpenFrame open(uint64_t index) const {
    const std::string& path = playlist_.paths[index];
    const std::shared_ptr<const CubeReader> cube = open_cube_quietly(path);
    OpenFrame frame{{cube}};
    for (auto& reader : cube->open_companions()) frame.readers.push_back(std::move(reader));
    matching(playlist_.paths.front(), path, [&] {
      if (!shared_.empty() && cube->cube().companion_keys != companion_keys_) {
        fail(CUVIS_CUDA_ERROR_ARGUMENT, "it has other companion images");
      }
      for (const auto& reader : frame.readers) {
        frame.images.push_back(describe(path, reader, frame.images.size()));
      }
    });
    return frame;
  }

  void check_headers(const ProgressCallback& progress) {
    for (uint64_t index = 0; index < length(); ++index) {
      if (progress) progress(index, length());
      const OpenFrame frame = open(index);
      const StoredCube& cube = frame.readers.front()->cube();
      stamp_in(*cube.description, playlist_.paths[index]);  // throws if it is damaged
      if (index == 0) {
        companion_keys_ = cube.companion_keys;
        shared_ = frame.images;
      }
      for (size_t image = 0; image < shared_.size(); ++image) {
        log_warnings_of(*frame.readers[image]);
        shared_[image] = shared_with(shared_[image], *frame.images[image]);
      }
    }
  }

  // One more place than the cache has is for the frame that is loaded in its turn.
  void fill_cache(uint64_t wanted_bytes, const ProgressCallback& progress) {
    for (const auto& image : shared_) {
      frame_bytes_ += round_up(image->geometry().bytes(), kCacheAlignment);
    }
    const uint64_t bytes = wanted_bytes != 0 ? wanted_bytes : default_cache_bytes(device_);
    const uint64_t frames = std::clamp<uint64_t>(bytes / frame_bytes_, 1, length());
    memory_ = allocate_buffer(device_, std::min(frames + 1, length()) * frame_bytes_,
                              CUVIS_CUDA_IPC_BACKEND_AUTO);
    for (uint64_t index = 0; index < frames; ++index) {
      cached_.push_back(load(index, index, [&](uint64_t /*bytes*/) {
        if (progress) progress(index, frames);
      }));
    }
  }

  // Views one of the places in the memory as a frame's images.
  std::vector<KeyedImage> images_at(uint64_t place,
                                    const std::vector<SharedDescription>& descriptions) const {
    std::vector<KeyedImage> images;
    uint64_t offset = place * frame_bytes_;
    for (const auto& description : descriptions) {
      const uint64_t size = description->geometry().bytes();
      images.push_back({images.empty() ? kCubeKey : companion_keys_[images.size() - 1],
                        make_image(memory_->slice(offset, size)->parts(), description)});
      offset += round_up(size, kCacheAlignment);
    }
    return images;
  }

  // The files are checked again, since they may have been replaced.
  Frame load(uint64_t index, uint64_t place, const Progress& progress) const {
    const std::string& path = playlist_.paths[index];
    const auto [readers, descriptions] = open(index);
    Frame frame{stamp_in(*readers.front()->cube().description, path),
                images_at(place, descriptions)};
    for (size_t image = 0; image < readers.size(); ++image) {
      const Buffer& target = *frame.images[image].image;
      if (shared_with(shared_[image], *descriptions[image]) != shared_[image]) {
        fail(CUVIS_CUDA_ERROR_DAMAGED,
             "the header keys of {} have changed since the channel opened",
             readers[image]->cube().header_path);
      }
      if (image == 0 && conversion_) {
        convert(conversion_source(path, readers.front()), target, progress);
      } else {
        read_into(*readers[image], 0, target, progress);
      }
    }
    return frame;
  }

  // The target is passed as plain memory, since its description came from the conversion.
  void convert(SourceFile file, const Buffer& target, const Progress& progress) const {
    file.read = [&, read = file.read](const Selection& window, int32_t layout, const Buffer& into,
                                      const auto&) {
      read(window, layout, into, [&](uint64_t done, uint64_t /*total*/) { progress(done); });
    };
    Buffer::Parts memory = target.parts();
    memory.description = nullptr;
    conversion_->load(file, make_buffer(std::move(memory)));
  }

  const Playlist playlist_;
  Device& device_;
  const cuvis_cuda_publisher_options_t options_;
  const std::shared_ptr<const Conversion> conversion_;

  std::vector<std::string> companion_keys_;
  // The cube and then the companions, each with the keys that all frames share.
  std::vector<SharedDescription> shared_;

  // One allocation, because an allocation for each frame would be rounded up to megabytes.
  std::shared_ptr<Buffer> memory_;
  uint64_t frame_bytes_ = 0;
  std::vector<Frame> cached_;
  Frame next_;
};

}  // namespace

std::unique_ptr<Feed> make_frame_feed(Playlist playlist, Device& device,
                                      const PlayerRequest& request) {
  return std::make_unique<FrameFeed>(std::move(playlist), device, request);
}

}  // namespace cuvis_cuda::impl
