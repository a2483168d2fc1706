#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include "common/text.hpp"
#include "os/system_error.hpp"

namespace cli {

using cuvis_cuda::impl::fail_system;

// An error that ends a command. Scripts branch on its kind, which --json prints.
class Failure : public std::runtime_error {
 public:
  Failure(std::string kind, const std::string& message)
      : std::runtime_error(message), kind_(std::move(kind)) {}

  const std::string& kind() const { return kind_; }

 private:
  std::string kind_;
};

// Converts the exception that is being handled, of whatever type, to a Failure.
Failure current_failure();

}  // namespace cli
