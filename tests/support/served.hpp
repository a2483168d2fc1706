#pragma once

#include <functional>
#include <iostream>
#include <map>
#include <stdexcept>
#include <string>

#include "cuvis_cuda.h"

// For the programs that a test directs through Remote::ask().
namespace test {

inline void check(CUVIS_STATUS status) {
  if (status == status_ok) return;
  throw std::runtime_error(std::to_string(cuvis_cuda_last_error_kind()) + " " +
                           cuvis_cuda_last_error_msg());
}

// The command's next argument.
template <class Value>
Value next() {
  Value value{};
  std::cin >> value;
  return value;
}

// Answers each line of the input with what its command returns or throws.
inline void serve(const std::map<std::string, std::function<std::string()>>& commands) {
  for (std::string command; std::cin >> command; std::cin.ignore(1000, '\n')) {
    std::string answer;
    try {
      answer = commands.at(command)();
    } catch (const std::exception& error) {
      answer = error.what();
    }
    std::cout << answer << '\n' << std::flush;
  }
}

}  // namespace test
