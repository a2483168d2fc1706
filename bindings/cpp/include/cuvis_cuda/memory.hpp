/**
 * @file
 * Allocating buffers and images, and what becomes of freed ones.
 */
#pragma once

#include <cstdint>

#include "buffer.hpp"

namespace cuvis_cuda {

/** This process's memory on one device. */
using Counters = cuvis_cuda_mem_counters_t;

/** Allocates @p size bytes, whose contents are undefined. */
inline Buffer allocate(int device, uint64_t size, Backend backend = Backend::kAuto) {
  return Buffer::adopt(
      detail::output_of<cuvis_cuda_mem_alloc>(device, size, static_cast<int>(backend)));
}

/** Allocates a buffer and uploads @p count elements of host memory into it. */
template <class T>
Buffer allocate_from(int device, const T* source, uint64_t count,
                     Backend backend = Backend::kAuto) {
  return Buffer::adopt(detail::output_of<cuvis_cuda_mem_alloc_from>(
      device, source, detail::bytes_in<T>("allocate_from", count), static_cast<int>(backend)));
}

/** Allocates @p size bytes on the host device, page-locked for the GPU @p for_device. */
inline Buffer allocate_pinned(int for_device, uint64_t size) {
  return Buffer::adopt(detail::output_of<cuvis_cuda_mem_alloc_pinned>(for_device, size));
}

/**
 * Allocates an image and copies all of it from @p source, which lies on the host or on any GPU.
 * Without a source the contents are undefined.
 */
template <class T = void>
Buffer allocate_image(int device, const Description& description, const T* source = nullptr,
                      Backend backend = Backend::kAuto) {
  detail::require_format<T>("allocate_image", description.geometry.format);
  CUVIS_CUDA_MEM image = 0;
  detail::with_c_description("allocate_image", description, [&](const auto& given) {
    check(cuvis_cuda_image_create(device, &given, source, static_cast<int>(backend), &image));
  });
  return Buffer::adopt(image);
}

/** Allocates an image in a chosen backend; its contents are undefined. */
inline Buffer allocate_image(int device, const Description& description, Backend backend) {
  return allocate_image<void>(device, description, nullptr, backend);
}

/** Reads a device's counters. */
inline Counters counters(int device) {
  return detail::output_of<cuvis_cuda_mem_get_counters>(device);
}

/** Bounds the freed bytes that a device keeps for reuse; 0 keeps none. */
inline void set_cache_limit(int device, uint64_t bytes) {
  check(cuvis_cuda_mem_set_cache_limit(device, bytes));
}

/** Gives a device's freed memory back, after waiting for the GPU work that still uses it. */
inline void trim(int device) { check(cuvis_cuda_mem_trim(device)); }

}  // namespace cuvis_cuda
