#pragma once

#include <doctest/doctest.h>

#include <chrono>
#include <initializer_list>
#include <ostream>
#include <string>
#include <string_view>
#include <thread>

#include "cuvis_cuda.h"
#include "support/target.hpp"

namespace test {

inline std::string error_of(CUVIS_STATUS status) {
  return status == status_ok ? "" : cuvis_cuda_last_error_msg();
}

// Empty if the call failed with this kind and a message that holds all the words.
inline std::string unlike_failure(CUVIS_STATUS status, int kind,
                                  std::initializer_list<std::string_view> words) {
  if (status == status_ok) return "the call succeeded";
  const std::string message = cuvis_cuda_last_error_msg();
  if (cuvis_cuda_last_error_kind() != kind) {
    return "kind " + std::to_string(cuvis_cuda_last_error_kind()) + ": " + message;
  }
  for (const auto word : words) {
    if (message.find(word) == std::string::npos)
      return std::string(word) + " is not in: " + message;
  }
  return "";
}

// For what another thread or process brings about. The wait is no measurement, only a bound.
template <class Condition>
bool eventually(Condition holds) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20);
  while (!holds()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return true;
}

// A zeroed struct of the library with its struct_size set.
template <class Struct>
Struct sized() {
  Struct value{};
  value.struct_size = sizeof value;
  return value;
}

}  // namespace test

#define REQUIRE_OK(...) REQUIRE_EQ(test::error_of(__VA_ARGS__), "")

// CHECK_FAILS(call, ARGUMENT, "a word of the message", ...)
#define CHECK_FAILS(call, kind, ...) \
  CHECK_EQ(test::unlike_failure(call, CUVIS_CUDA_ERROR_##kind, {__VA_ARGS__}), "")
