#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include "base/text.hpp"
#include "cuvis_cuda/library.h"

namespace cuvis_cuda::impl {

using ErrorKind = cuvis_cuda_error_kind_t;

// The exception that the library throws. Its message names the object, the cause and the remedy;
// guarded() prefixes the name of the C function.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

template <class... Args>
[[noreturn]] void fail(ErrorKind kind, fmt::format_string<Args...> format, Args&&... arguments) {
  throw Error(kind, format_text(format, std::forward<Args>(arguments)...));
}

inline void require_known_flags(uint32_t flags, uint32_t known) {
  if ((flags & ~known) != 0) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "the flags {:#x} are unknown to this call", flags & ~known);
  }
}

}  // namespace cuvis_cuda::impl
