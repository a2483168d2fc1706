/**
 * @file
 * The version and the log.
 */
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string_view>
#include <utility>

#include "error.hpp"

namespace cuvis_cuda {

/** A version of the library. */
struct Version {
  int major = 0;  ///< Also the number in the library's file name.
  int minor = 0;  ///< Grows when something is added.
  int patch = 0;  ///< Grows when something is mended.
};

/** How much a log message matters. */
enum class LogLevel {
  kWarning = CUVIS_CUDA_LOG_WARNING,  ///< Something was left out or refused.
  kInfo = CUVIS_CUDA_LOG_INFO         ///< A choice that the library made.
};

/** Receives a message, on any thread. It must not call this library; what it throws is dropped. */
using LogCallback = std::function<void(LogLevel level, std::string_view message)>;

/** The version of the library that is loaded. */
inline Version version() {
  Version found;
  check(cuvis_cuda_get_version(&found.major, &found.minor, &found.patch));
  return found;
}

/// @cond
namespace detail {

// Keeps the process's one callback of a type alive. `install` hands it to the library, and returns
// once the former one is out of use.
template <class Callback, class Install>
void replace_callback(Callback callback, Install install) {
  static std::mutex mutex;
  // Not destroyed at exit, when the library's threads may still call it.
  static Callback* current = nullptr;

  auto next = callback ? std::make_unique<Callback>(std::move(callback)) : nullptr;
  const std::lock_guard<std::mutex> lock(mutex);
  check(install(next.get()));
  // `next` now holds the former callback, which is destroyed after the lock is released.
  next.reset(std::exchange(current, next.release()));
}

inline void log_to(int level, const char* message, void* callback) noexcept {
  try {
    (*static_cast<LogCallback*>(callback))(static_cast<LogLevel>(level), message);
  } catch (...) {  // NOLINT(bugprone-empty-catch): the caller may be a thread of the library
  }
}

}  // namespace detail
/// @endcond

/** Sends the process's log to @p callback, or with `nullptr` nowhere, and destroys the former. */
inline void set_log_callback(LogCallback callback) {
  detail::replace_callback(std::move(callback), [](LogCallback* kept) {
    return cuvis_cuda_log_set_callback(kept != nullptr ? detail::log_to : nullptr, kept);
  });
}

}  // namespace cuvis_cuda
