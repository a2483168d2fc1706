/**
 * @file
 * A buffer seen as elements of one type.
 */
#pragma once

#include <cstdint>
#include <string>
#include <type_traits>

#include "buffer.hpp"

namespace cuvis_cuda {

/**
 * A typed pointer to a buffer, with its shape. It owns nothing: keep a reference to the buffer.
 *
 * A buffer that is no image, and any buffer seen as `char` or `std::byte`, is one line of pixels
 * with one channel. Elements can be reached only on the host device; on a GPU, pass the view to a
 * kernel.
 */
template <class T>
class View {
  static_assert(std::is_trivially_copyable_v<T>, "a buffer holds plain bytes");

 public:
  /**
   * Throws unless @p T is the image's element type, the buffer is aligned to it and a whole number
   * of it long, and it is `const` for a read-only buffer.
   */
  explicit View(const Buffer& buffer) : device_(buffer.device()) {
    const BufferInfo info = buffer.info();
    if (info.read_only && !std::is_const_v<T>) {
      detail::refuse("View", "the buffer is read-only; view it as const", ErrorKind::kPermission);
    }
    if (info.is_image && !detail::kIsByte<T>) {
      geometry_ = buffer.geometry();
      detail::require_format<T>("View", geometry_.format);
      sizes_ = sizes_of(geometry_);
    } else {
      geometry_ = {detail::elements_in<T>("View", buffer.size()), 1, 1};
      sizes_.line_stride = buffer.size();
      sizes_.pixel_stride = sizes_.band_stride = sizeof(T);
    }
    const void* first = buffer.data();
    if (reinterpret_cast<uintptr_t>(first) % alignof(T) != 0) {
      detail::refuse("View",
                     "the buffer is not aligned to " + std::to_string(alignof(T)) + " bytes");
    }
    data_ = static_cast<T*>(const_cast<void*>(first));
  }
  /** A view of a temporary would dangle. */
  explicit View(const Buffer&& buffer) = delete;

  /** The first element, valid on device(). */
  T* data() const noexcept { return data_; }
  /** The number of elements. */
  uint64_t size() const noexcept { return geometry_.width * geometry_.height * geometry_.channels; }
  /** The device on which data() is valid. */
  int device() const noexcept { return device_; }
  /** Pixels in a line. */
  uint64_t width() const noexcept { return geometry_.width; }
  /** Lines. */
  uint64_t height() const noexcept { return geometry_.height; }
  /** Bands. */
  uint64_t channels() const noexcept { return geometry_.channels; }
  /** The order of the elements. */
  Layout layout() const noexcept { return geometry_.layout; }

  /** Where a channel of a pixel lies, in elements from data(). Nothing is checked. */
  uint64_t index(uint64_t x, uint64_t y, uint64_t channel) const noexcept {
    return (y * sizes_.line_stride + x * sizes_.pixel_stride + channel * sizes_.band_stride) /
           sizeof(T);
  }

  /** A channel of a pixel. Throws outside the image, and on a GPU. */
  T& at(uint64_t x, uint64_t y, uint64_t channel) const {
    if (x >= geometry_.width || y >= geometry_.height || channel >= geometry_.channels) {
      using std::to_string;
      detail::refuse("View", "(" + to_string(x) + ", " + to_string(y) + ", " + to_string(channel) +
                                 ") is outside " + to_string(geometry_.width) + " x " +
                                 to_string(geometry_.height) + " x " +
                                 to_string(geometry_.channels));
    }
    return begin()[index(x, y, channel)];
  }

  /** The first element, in memory order. Throws on a GPU. */
  T* begin() const {
    if (device_ != kHostDevice) {
      detail::refuse("View", "the elements are on GPU " + std::to_string(device_) +
                                 "; download them, or pass the view to a kernel");
    }
    return data_;
  }
  /** Past the last element. Throws on a GPU. */
  T* end() const { return begin() + size(); }

 private:
  T* data_ = nullptr;
  Geometry geometry_;
  Sizes sizes_{};
  int device_;
};

}  // namespace cuvis_cuda
