#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <functional>

#include "support/checks.hpp"
#include "support/fork.hpp"

namespace test {

// A child that is forked now, and runs its check only when it is asked.
class ForkedChild {
 public:
  explicit ForkedChild(const std::function<bool()>& check) {
    std::array<int, 2> ends{};
    REQUIRE(pipe(ends.data()) == 0);
    pid_ = fork_to_allocate();
    if (pid_ == 0) {
      close(ends[1]);
      char go = 0;
      _exit(read(ends[0], &go, 1) == 1 && check() ? 0 : 1);
    }
    close(ends[0]);
    go_ = ends[1];
  }
  ForkedChild(const ForkedChild&) = delete;
  ForkedChild& operator=(const ForkedChild&) = delete;
  ~ForkedChild() { close(go_); }

  bool passes() const {
    int status = -1;
    return write(go_, "!", 1) == 1 && waitpid(pid_, &status, 0) == pid_ && status == 0;
  }

 private:
  pid_t pid_ = -1;
  int go_ = -1;
};

}  // namespace test
