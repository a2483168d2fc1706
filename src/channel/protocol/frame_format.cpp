#include "channel/protocol/frame_format.hpp"

#include "ipc/description_wire.hpp"

namespace cuvis_cuda::impl {
namespace {

constexpr uint64_t kImageAlignment = 4 * kKiB;
// A frame's keys name their image in one byte.
constexpr size_t kMaxImages = 256;

void append_sized(std::string& bytes, std::string_view text) {
  bytes.append(bytes_of(uint64_t{text.size()})).append(text);
}

std::string_view take_sized(std::string_view& bytes) {
  constexpr size_t kSizeBytes = sizeof(uint64_t);
  if (bytes.size() < kSizeBytes ||
      !fits(kSizeBytes, read_as<uint64_t>(bytes.data()), bytes.size())) {
    fail(CUVIS_CUDA_ERROR_DAMAGED, "the publisher's description of its frames is cut short");
  }
  const std::string_view text = bytes.substr(kSizeBytes, read_as<uint64_t>(bytes.data()));
  bytes.remove_prefix(kSizeBytes + text.size());
  return text;
}

}  // namespace

FrameFormat::FrameFormat(std::vector<Image> images, bool has_lines)
    : images_(std::move(images)), has_lines_(has_lines) {
  if (images_.size() > kMaxImages) {
    fail(CUVIS_CUDA_ERROR_LIMIT, "a frame has up to {} images, not {}", kMaxImages,
         grouped(images_.size()));
  }
  if (has_lines && cube()->geometry().layout == CUVIS_CUDA_LAYOUT_BSQ) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "a line channel is BIL or BIP, not BSQ, in which a line does not lie in one piece; use "
         "BIL, "
         "whose lines are (bands, width)");
  }
  for (Image& image : images_) {
    image.offset = stride_;
    stride_ += round_up(image.description->geometry().bytes(), has_lines ? 1 : kImageAlignment);
  }
  if (stride_ > kMaxImageBytes)
    fail(CUVIS_CUDA_ERROR_LIMIT, "a frame's images are past the limit of 64 TiB");
}

FrameFormat FrameFormat::of_frames(Description frame) {
  return {{{kCubeKey, std::move(frame)}}, false};
}

FrameFormat FrameFormat::of_lines(Description line) {
  return {{{kCubeKey, std::move(line)}}, true};
}

FrameFormat FrameFormat::of_measurement(const std::vector<KeyedImage>& images) {
  std::vector<Image> described;
  described.reserve(images.size());
  for (const auto& [key, image] : images) described.push_back({key, image->parts().description});
  return {std::move(described), false};
}

std::string FrameFormat::encode() const {
  std::string bytes;
  for (const Image& image : images_) {
    append_sized(bytes, image.key);
    append_sized(bytes, impl::encode(image.description.get()));
  }
  return bytes;
}

FrameFormat FrameFormat::decode(std::string_view bytes, bool has_lines) {
  std::vector<Image> images;
  while (images.empty() || (!bytes.empty() && !has_lines && images.size() < kMaxImages)) {
    images.push_back({std::string(take_sized(bytes)), decode_description(take_sized(bytes))});
    const Description& description = images.back().description;
    if (!description || (has_lines && description->geometry().height != 1)) {
      fail(CUVIS_CUDA_ERROR_DAMAGED, "the publisher's description of its frames makes no sense");
    }
  }
  return {std::move(images), has_lines};
}

FrameFormat::Description with_height(const FrameFormat::Description& image, uint64_t height) {
  Geometry geometry = image->geometry();
  if (std::exchange(geometry.height, height) == height) return image;
  return std::make_shared<const ImageDescription>(geometry, image->wavelengths(), image->metadata(),
                                                  image->comments());
}

}  // namespace cuvis_cuda::impl
