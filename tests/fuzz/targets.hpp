#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"

// The targets are inside the library's namespace, since they call little else.
namespace cuvis_cuda::impl::fuzz {

using Inputs = std::vector<std::string>;

struct Target {
  std::string_view name;
  // Throws the library's Error for input that it refuses. Any other exception is a find.
  void (*read)(std::string_view input);
  // Inputs that it accepts, from which the fuzzer starts.
  Inputs (*seeds)();

  // The error's message, or nothing if the input is accepted.
  std::string refusal_of(std::string_view input) const {
    try {
      read(input);
      return "";
    } catch (const Error& error) {
      return error.what();
    }
  }
};

extern const Target kHeader;
extern const Target kNpy;
extern const Target kCertificate;
extern const Target kSteps;
extern const Target kTiff;
extern const Target kTiffText;
extern const Target kDescriptor;
extern const Target kPayload;
extern const Target kSocket;

inline void promise(bool is_kept, const char* what) {
  if (!is_kept) throw std::logic_error(format_text("a promise is broken: {}", what));
}

// For a step whose input the library has made, so that a refusal is a find.
template <class Step>
auto without_refusal(Step step) {
  try {
    return step();
  } catch (const Error& error) {
    throw std::logic_error(format_text("the library refuses its own output: {}", error.what()));
  }
}

}  // namespace cuvis_cuda::impl::fuzz
