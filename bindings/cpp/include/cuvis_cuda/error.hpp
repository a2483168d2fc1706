/**
 * @file
 * The exception that every failure becomes.
 */
#pragma once

#include <stdexcept>
#include <string>
#include <tuple>
#include <type_traits>

#include "cuvis_cuda.h"

/** The C++ wrapper. A call does what its C function documents, and throws Error if that fails. */
namespace cuvis_cuda {

/** Why a call failed; see #cuvis_cuda_error_kind_t. Later versions may add kinds. */
enum class ErrorKind {
  kArgument = CUVIS_CUDA_ERROR_ARGUMENT,            ///< An argument is unknown or out of range.
  kHandle = CUVIS_CUDA_ERROR_HANDLE,                ///< A handle is empty, stale or foreign.
  kNotFound = CUVIS_CUDA_ERROR_NOT_FOUND,           ///< No such key or name.
  kNotAvailable = CUVIS_CUDA_ERROR_NOT_AVAILABLE,   ///< No driver, GPU or backend.
  kOutOfMemory = CUVIS_CUDA_ERROR_OUT_OF_MEMORY,    ///< No memory is left.
  kDriver = CUVIS_CUDA_ERROR_DRIVER,                ///< The CUDA driver reported a failure.
  kSystem = CUVIS_CUDA_ERROR_SYSTEM,                ///< A system call failed.
  kFileNotFound = CUVIS_CUDA_ERROR_FILE_NOT_FOUND,  ///< A file or folder does not exist.
  kDamaged = CUVIS_CUDA_ERROR_DAMAGED,              ///< A file or descriptor is malformed.
  kUnsupported = CUVIS_CUDA_ERROR_UNSUPPORTED,      ///< Well-formed, but not handled.
  kLimit = CUVIS_CUDA_ERROR_LIMIT,                  ///< Past a stated limit.
  kCancelled = CUVIS_CUDA_ERROR_CANCELLED,          ///< The progress callback asked to stop.
  kTimeout = CUVIS_CUDA_ERROR_TIMEOUT,              ///< The time to wait is up.
  kEnded = CUVIS_CUDA_ERROR_ENDED,                  ///< The export has ended.
  kUnreachable = CUVIS_CUDA_ERROR_UNREACHABLE,      ///< The exporter is gone or out of reach.
  kPermission = CUVIS_CUDA_ERROR_PERMISSION,        ///< An untrusted user, or read-only memory.
  kCompile = CUVIS_CUDA_ERROR_COMPILE,              ///< The driver refused a module.
  kInternal = CUVIS_CUDA_ERROR_INTERNAL,            ///< A fault of this library.
  kClosed = CUVIS_CUDA_ERROR_CLOSED,                ///< The channel has ended.
  kInUse = CUVIS_CUDA_ERROR_IN_USE                  ///< Another publisher has the name.
};

/** A failed call. `what()` names the operation, the object and the cause. */
class Error : public std::runtime_error {
 public:
  /** Makes an error, as a Resolver does to answer with a status of its choice. */
  Error(CUVIS_STATUS status, ErrorKind kind, const std::string& message)
      : std::runtime_error(message), status_(status), kind_(kind) {}

  /** What the C function returned. */
  CUVIS_STATUS status() const noexcept { return status_; }
  /** The cause, to branch on. */
  ErrorKind kind() const noexcept { return kind_; }

 private:
  CUVIS_STATUS status_;
  ErrorKind kind_;
};

/** Throws this thread's last error unless @p status, from a C function, is #status_ok. */
inline void check(CUVIS_STATUS status) {
  if (status == status_ok) return;
  throw Error(status, static_cast<ErrorKind>(cuvis_cuda_last_error_kind()),
              cuvis_cuda_last_error_msg());
}

/// @cond
namespace detail {

[[noreturn]] inline void refuse(const char* operation, const std::string& cause,
                                ErrorKind kind = ErrorKind::kArgument) {
  throw Error(status_error, kind, std::string("cuvis_cuda::") + operation + ": " + cause);
}

// Refuses text with a NUL, at which C would stop, and so act on another file or key than was named.
inline const char* c_text(const char* operation, const std::string& text) {
  if (text.find('\0') != std::string::npos) {
    refuse(operation,
           "the text that starts \"" + text.substr(0, text.find('\0')) + "\" holds a NUL");
  }
  return text.c_str();
}

// Returns a zeroed struct of the C API with its `struct_size` set.
template <class Struct>
Struct sized() {
  Struct value{};
  value.struct_size = sizeof value;
  return value;
}

// Whether T is a struct with a `struct_size`.
template <class T, class = void>
inline constexpr bool kIsSized = false;
template <class T>
inline constexpr bool kIsSized<T, std::void_t<decltype(T::struct_size)>> = true;

// Only for decltype: gives the type of a C function's last parameter.
template <class... Parameters>
auto last_parameter(CUVIS_STATUS (*)(Parameters...))
    -> std::tuple_element_t<sizeof...(Parameters) - 1, std::tuple<Parameters...>>;

// Calls a C function whose last parameter points to its result, and returns that result.
template <auto kFunction, class... Arguments>
auto output_of(Arguments... arguments) {
  std::remove_pointer_t<decltype(last_parameter(kFunction))> result{};
  if constexpr (kIsSized<decltype(result)>) result.struct_size = sizeof result;
  check(kFunction(arguments..., &result));
  return result;
}

}  // namespace detail
/// @endcond

}  // namespace cuvis_cuda
