#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "geometry/description.hpp"
#include "image/measurement.hpp"

namespace cuvis_cuda::impl {

// What each slot of a channel holds: one line, or a cube and the other images of its measurement.
class FrameFormat {
 public:
  using Description = std::shared_ptr<const ImageDescription>;

  // One image of a frame, and where it lies in the slot.
  struct Image {
    std::string key;
    Description description;
    uint64_t offset = 0;
  };

  static FrameFormat of_frames(Description frame);
  // The description is that of one line.
  static FrameFormat of_lines(Description line);
  // The cube comes first.
  static FrameFormat of_measurement(const std::vector<KeyedImage>& images);
  static FrameFormat decode(std::string_view bytes, bool has_lines);
  std::string encode() const;

  bool has_lines() const { return has_lines_; }
  const std::vector<Image>& images() const { return images_; }
  const Description& cube() const { return images_.front().description; }
  // The bytes from one slot to the next.
  uint64_t stride() const { return stride_; }

 private:
  FrameFormat(std::vector<Image> images, bool has_lines);

  std::vector<Image> images_;
  bool has_lines_;
  uint64_t stride_ = 0;
};

// Describes a number of lines that are like those of `image`.
FrameFormat::Description with_height(const FrameFormat::Description& image, uint64_t height);

}  // namespace cuvis_cuda::impl
