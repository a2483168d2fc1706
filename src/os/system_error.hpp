#pragma once

#include <cerrno>
#include <utility>

#include "base/error.hpp"

namespace cuvis_cuda::impl {

Error system_error(int code, const std::string& what);

// Throws "<what>: <errno's text>", with the kind that errno stands for.
template <class... Args>
[[noreturn]] void fail_system(fmt::format_string<Args...> format, Args&&... arguments) {
  const int code = errno;
  throw system_error(code, format_text(format, std::forward<Args>(arguments)...));
}

// Repeats a system call that a signal interrupted.
template <class Call>
auto retry_on_eintr(Call call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

}  // namespace cuvis_cuda::impl
