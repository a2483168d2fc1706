#pragma once

#include <functional>

namespace test {

// This program defines a few functions of the C library, which the library under test then calls.
// While a SystemCalls lives, they do as it says.
struct SystemCalls {
  SystemCalls();
  SystemCalls(const SystemCalls&) = delete;
  SystemCalls& operator=(const SystemCalls&) = delete;
  ~SystemCalls();

  // Returns 0 to let the rename happen, or else the errno with which it fails.
  std::function<int()> before_rename;
  // A file that was created without a name cannot get one, as where /proc is not mounted.
  bool hides_proc = false;
  int folders_listed = 0;
  int sleeps = 0;
};

}  // namespace test
