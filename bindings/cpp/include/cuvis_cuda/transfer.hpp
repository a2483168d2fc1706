/**
 * @file
 * Moving and filling elements, in the order that transfer.h describes.
 *
 * `count` and `first` are in elements of `T`. For an image, `T` must be its element type, or one of
 * `void`, `char` and `std::byte`, which count bytes.
 */
#pragma once

#include <cstdint>
#include <cstring>
#include <vector>

#include "buffer.hpp"

namespace cuvis_cuda {

/// @cond
namespace detail {

struct ByteRange {
  uint64_t offset;
  uint64_t size;
};

template <class T>
ByteRange range_in(const char* operation, const Buffer& buffer, uint64_t count, uint64_t first) {
  require_elements<T>(operation, buffer);
  return {bytes_in<T>(operation, first), bytes_in<T>(operation, count)};
}

template <class T>
uint32_t bits_of(T value) {
  static_assert(sizeof(T) == 1 || sizeof(T) == 2 || sizeof(T) == 4, "a fill has 1, 2 or 4 bytes");
  uint32_t bits = 0;
  std::memcpy(&bits, &value, sizeof value);  // CUDA's hosts are little-endian
  return bits;
}

}  // namespace detail
/// @endcond

/** Copies @p count elements of host memory into a buffer, from its element @p first on. */
template <class T>
void upload(const Buffer& target, const T* source, uint64_t count, uint64_t first = 0) {
  const auto range = detail::range_in<T>("upload", target, count, first);
  check(cuvis_cuda_mem_upload(target.get(), range.offset, source, range.size));
}

/** As upload(), in the order of @p stream. */
template <class T>
void upload_async(const Buffer& target, const T* source, uint64_t count, uint64_t first,
                  void* stream) {
  const auto range = detail::range_in<T>("upload_async", target, count, first);
  check(cuvis_cuda_mem_upload_async(target.get(), range.offset, source, range.size, stream));
}

/** Copies @p count elements of a buffer, from its element @p first on, into host memory. */
template <class T>
void download(const Buffer& source, T* target, uint64_t count, uint64_t first = 0) {
  const auto range = detail::range_in<T>("download", source, count, first);
  check(cuvis_cuda_mem_download(source.get(), range.offset, target, range.size));
}

/** All the elements of a buffer. */
template <class T>
std::vector<T> download(const Buffer& source) {
  detail::require_elements<T>("download", source);
  std::vector<T> elements(detail::elements_in<T>("download", source.size()));
  download(source, elements.data(), elements.size());
  return elements;
}

/** As download(), in the order of @p stream. */
template <class T>
void download_async(const Buffer& source, T* target, uint64_t count, uint64_t first, void* stream) {
  const auto range = detail::range_in<T>("download_async", source, count, first);
  check(cuvis_cuda_mem_download_async(source.get(), range.offset, target, range.size, stream));
}

/** Copies @p size bytes between buffers on any two devices. The offsets are in bytes. */
inline void copy(const Buffer& target, uint64_t target_offset, const Buffer& source,
                 uint64_t source_offset, uint64_t size) {
  check(cuvis_cuda_mem_copy(target.get(), target_offset, source.get(), source_offset, size));
}

/** Copies all of @p source to the start of @p target. */
inline void copy(const Buffer& target, const Buffer& source) {
  copy(target, 0, source, 0, source.size());
}

/** As copy(), in the order of @p stream. */
inline void copy_async(const Buffer& target, uint64_t target_offset, const Buffer& source,
                       uint64_t source_offset, uint64_t size, void* stream) {
  check(cuvis_cuda_mem_copy_async(target.get(), target_offset, source.get(), source_offset, size,
                                  stream));
}

/** Sets @p count elements of 1, 2 or 4 bytes to @p value, from element @p first on. */
template <class T>
void fill(const Buffer& target, T value, uint64_t count, uint64_t first = 0) {
  const auto range = detail::range_in<T>("fill", target, count, first);
  check(cuvis_cuda_mem_fill(target.get(), range.offset, detail::bits_of(value), sizeof(T), count));
}

/** Sets all the elements of a buffer. */
template <class T>
void fill(const Buffer& target, T value) {
  cuvis_cuda::fill(target, value, detail::elements_in<T>("fill", target.size()));
}

/** As fill(), in the order of @p stream. */
template <class T>
void fill_async(const Buffer& target, T value, uint64_t count, uint64_t first, void* stream) {
  const auto range = detail::range_in<T>("fill_async", target, count, first);
  check(cuvis_cuda_mem_fill_async(target.get(), range.offset, detail::bits_of(value), sizeof(T),
                                  count, stream));
}

}  // namespace cuvis_cuda
