/**
 * @file
 * The owner of a memory handle.
 */
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>

#include "description.hpp"
#include "device.hpp"
#include "owner.hpp"

namespace cuvis_cuda {

/** How a buffer came by its memory. */
enum class Origin {
  kAllocated = CUVIS_CUDA_MEM_ALLOCATED,  ///< This library allocated it in this process.
  kImported = CUVIS_CUDA_MEM_IMPORTED,    ///< It maps an export.
  kWrapped = CUVIS_CUDA_MEM_WRAPPED,      ///< It was given to wrap().
  kSlot = CUVIS_CUDA_MEM_SLOT             ///< It is a channel's slot, acquired or received.
};

/** What kind of memory a buffer is. */
struct BufferInfo {
  Backend backend = Backend::kAuto;    ///< The one that exports it without a copy, or else kAuto.
  Origin origin = Origin::kAllocated;  ///< Where it came from.
  bool read_only = false;              ///< Whether this library refuses to write to it.
  bool write_protected = false;        ///< Whether a write through the pointer faults, too.
  bool pinned = false;                 ///< Whether it is host memory locked for a GPU.
  bool is_image = false;               ///< Whether it carries a description.
};

/**
 * A counted reference to memory on a device, which may carry an image description. As with a smart
 * pointer, `const` protects the reference and not the bytes.
 *
 * Its destructor fences as cuvis_cuda_mem_free() does; during a graph capture use reset_async().
 */
class Buffer : public Owner<Buffer, cuvis_cuda_mem_free> {
 public:
  /** A second reference to the same memory and description. */
  Buffer share() const { return adopt(detail::output_of<cuvis_cuda_mem_copy_handle>(get())); }

  /** A reference to @p size bytes from byte @p offset on, without a description. */
  Buffer slice(uint64_t offset, uint64_t size) const {
    return adopt(detail::output_of<cuvis_cuda_mem_slice>(get(), offset, size));
  }

  /** A reference that sees the same memory as an image, which must be exactly as long. */
  Buffer as_image(const Description& description) const {
    CUVIS_CUDA_MEM image = 0;
    detail::with_c_description("Buffer::as_image", description, [&](const auto& given) {
      check(cuvis_cuda_image_from_mem(get(), &given, &image));
    });
    return adopt(image);
  }

  /** Frees the handle; only work already on @p stream may still use it. A failure keeps it. */
  void reset_async(void* stream) {
    CUVIS_CUDA_MEM handle = get();
    check(cuvis_cuda_mem_free_async(&handle, stream));
    static_cast<void>(release());
  }

  /** The first byte: a device pointer, except on the host device. A View gives it a type. */
  const void* data() const { return location().device_ptr; }
  /** The exact length in bytes. */
  uint64_t size() const { return location().size; }
  /** The device on which data() is valid. */
  int device() const { return location().device_ordinal; }

  /** What kind of memory it is. */
  BufferInfo info() const {
    const auto found = detail::output_of<cuvis_cuda_mem_get_info>(get());
    return {static_cast<Backend>(found.backend),
            static_cast<Origin>(found.origin),
            found.read_only != 0,
            found.write_protected != 0,
            found.pinned != 0,
            found.is_image != 0};
  }

  /** An image's shape and element type. Throws for a buffer that is no image. */
  Geometry geometry() const { return detail::geometry_of(c_description()); }

  /** A copy of an image's whole description. Throws for a buffer that is no image. */
  Description description() const { return detail::from_c(c_description()); }

  /** The value of a header key, given in any case, if there is one. */
  std::optional<std::string> metadata(const std::string& key) const {
    const char* value = nullptr;
    const CUVIS_STATUS status =
        cuvis_cuda_image_get_metadata(get(), detail::c_text("Buffer::metadata", key), &value);
    if (status == status_not_available) return std::nullopt;
    check(status);
    return value;
  }

 private:
  CUVIS_CUDA_MEM_VIEW location() const { return detail::output_of<cuvis_cuda_mem_get_view>(get()); }

  cuvis_cuda_image_description_t c_description() const {
    return detail::output_of<cuvis_cuda_image_get_description>(get());
  }
};

/// @cond
namespace detail {

// The element types through which memory of any format may be accessed as bytes.
template <class T>
inline constexpr bool kIsByte = std::is_void_v<T> || std::is_same_v<std::remove_cv_t<T>, char> ||
                                std::is_same_v<std::remove_cv_t<T>, std::byte>;

template <class T>
using Stored = std::conditional_t<std::is_void_v<T>, std::byte, T>;

template <class T>
uint64_t bytes_in(const char* operation, uint64_t count) {
  static_assert(std::is_trivially_copyable_v<Stored<T>>, "elements are copied as bytes");
  if (count > UINT64_MAX / sizeof(Stored<T>)) {
    refuse(operation, std::to_string(count) + " elements of " + std::to_string(sizeof(Stored<T>)) +
                          " bytes overflow 64 bits");
  }
  return count * sizeof(Stored<T>);
}

template <class T>
uint64_t elements_in(const char* operation, uint64_t bytes) {
  if (bytes % sizeof(T) != 0) {
    refuse(operation, "the buffer's " + std::to_string(bytes) + " bytes are no whole number of " +
                          std::to_string(sizeof(T)) + "-byte elements");
  }
  return bytes / sizeof(T);
}

template <class T>
void require_format(const char* operation, Format format) {
  constexpr auto kWanted = format_of<T>();
  if (kIsByte<T> || kWanted == format) return;
  refuse(operation, std::string("the image holds ") + format_name(format) + ", not " +
                        (kWanted ? format_name(*kWanted) : "elements of this type"));
}

template <class T>
void require_elements(const char* operation, const Buffer& buffer) {
  if (!kIsByte<T> && buffer.info().is_image) require_format<T>(operation, buffer.geometry().format);
}

}  // namespace detail
/// @endcond

}  // namespace cuvis_cuda
