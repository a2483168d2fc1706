/**
 * @file
 * Offering this interface from a camera SDK, over memory and measurements of its own.
 */
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <utility>

#include "buffer.hpp"
#include "library.hpp"

namespace cuvis_cuda {

/** Gives wrapped memory back to its owner, on any thread. What it throws is dropped. */
using ReleaseCallback = std::function<void(void* memory)>;

/**
 * Finds an image of one of the SDK's own measurements. The caller gets #status_not_available for an
 * empty buffer, the status of a thrown Error, and #status_error for any other exception.
 */
using Resolver = std::function<Buffer(CUVIS_MESU measurement, std::string_view key)>;

/// @cond
namespace detail {

inline void release_to(void* memory, void* user) noexcept {
  const std::unique_ptr<ReleaseCallback> callback(static_cast<ReleaseCallback*>(user));
  try {
    (*callback)(memory);
  } catch (...) {  // NOLINT(bugprone-empty-catch): the caller may be a thread of the library
  }
}

inline CUVIS_STATUS resolve_by(CUVIS_MESU measurement, const char* key, CUVIS_CUDA_MEM* image,
                               void* resolver) noexcept {
  try {
    *image = (*static_cast<Resolver*>(resolver))(measurement, key).release();
    return *image != 0 ? status_ok : status_not_available;
  } catch (const Error& error) {
    return error.status() != status_ok ? error.status() : status_error;
  } catch (...) {
    return status_error;
  }
}

}  // namespace detail
/// @endcond

/**
 * Makes a buffer of @p size bytes that the caller owns. @p release runs once when nothing uses them
 * any more, and is then destroyed; if this call throws, it is destroyed without running.
 */
inline Buffer wrap(int device, void* memory, uint64_t size, ReleaseCallback release = {}) {
  auto kept = release ? std::make_unique<ReleaseCallback>(std::move(release)) : nullptr;
  CUVIS_CUDA_MEM mem = 0;
  check(cuvis_cuda_mem_wrap(device, memory, size, kept ? detail::release_to : nullptr, kept.get(),
                            &mem));
  static_cast<void>(kept.release());  // NOLINT(bugprone-unused-return-value): release_to() owns it
  return Buffer::adopt(mem);
}

/**
 * Sends measurement handles below #CUVIS_CUDA_FIRST_HANDLE to @p resolver. A second resolver is
 * refused; `nullptr` removes the first, and waits for its calls.
 */
inline void set_resolver(Resolver resolver) {
  detail::replace_callback(std::move(resolver), [](Resolver* kept) {
    return cuvis_cuda_measurement_set_resolver(kept != nullptr ? detail::resolve_by : nullptr,
                                               kept);
  });
}

}  // namespace cuvis_cuda
