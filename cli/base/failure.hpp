#pragma once

#include <cerrno>
#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>

#include "base/json.hpp"
#include "base/text.hpp"

namespace cli {

// What ends a command. The kind is the word by which a script tells failures apart.
class Failure : public std::runtime_error {
 public:
  Failure(std::string kind, const std::string& message)
      : std::runtime_error(message), kind_(std::move(kind)) {}

  const std::string& kind() const { return kind_; }

 private:
  std::string kind_;
};

// Throws "<what>: <errno's text>".
template <class... Args>
[[noreturn]] void fail_system(fmt::format_string<Args...> format, Args&&... arguments) {
  const int code = errno;
  throw Failure("system", text(format, std::forward<Args>(arguments)...) + ": " +
                              std::generic_category().message(code));
}

// The exception that is being handled, whoever threw it.
Failure current_failure();
Json json_about(const Failure& failure);

}  // namespace cli
