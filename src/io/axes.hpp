#pragma once

#include <optional>
#include <span>
#include <string>

#include "geometry/geometry.hpp"

namespace cuvis_cuda::impl {

// Which axis of an array is which, as letters from the outermost to the innermost: h for the
// height, w for the width and c for the channels. It has up to three, each once.
class Axes {
 public:
  // Also takes y, x and b for those letters, either case, and the name of a layout.
  explicit Axes(std::string_view text);

  const std::string& letters() const { return letters_; }
  Axes reversed() const;
  // The geometry of an array of this shape, which has one extent for each letter. If the width's
  // axis comes before the height's, it is that of the transposed cube.
  Geometry geometry_of(std::span<const uint64_t> shape, int32_t format) const;
  bool is_transposed() const;
  int32_t layout() const;

 private:
  std::string letters_;
};

// Null stands for none.
std::optional<Axes> axes_if_given(const char* text);

}  // namespace cuvis_cuda::impl
