#pragma once

#include <string>
#include <string_view>

#include "cuvis_cuda.hpp"
#include "support/checks.hpp"

static_assert(__cplusplus == 201703L, "the wrapper is tested in the oldest C++ that it promises");

namespace cc = cuvis_cuda;

namespace test {

// Empty if the call threw an Error of this kind whose message holds the words.
template <class Call>
std::string unlike_thrown(Call call, cc::ErrorKind kind, std::string_view words) {
  try {
    call();
  } catch (const cc::Error& error) {
    const std::string message = error.what();
    if (error.kind() == kind && message.find(words) != std::string::npos) return "";
    return "kind " + std::to_string(static_cast<int>(error.kind())) + ": " + message;
  }
  return "nothing was thrown";
}

inline bool is_live(CUVIS_CUDA_MEM mem) {
  CUVIS_CUDA_MEM_VIEW view{};
  return cuvis_cuda_mem_get_view(mem, &view) == status_ok;
}

}  // namespace test

// CHECK_THROWN(expression, kArgument, "words of the message")
#define CHECK_THROWN(expression, kind, words) \
  CHECK_EQ(                                   \
      test::unlike_thrown([&] { static_cast<void>(expression); }, cc::ErrorKind::kind, words), "")
