#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace test {

using Words = std::vector<std::string>;

struct Outcome {
  int status = 0;  // the exit code, or 128 + the signal
  std::string out;
  std::string err;
};

// A program that runs beside the test, and is killed at the end of the scope or with the test.
class Process {
 public:
  // The program is looked up on PATH. The environment is the test's, plus "NAME=value" entries.
  explicit Process(const Words& command, const Words& environment = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  void write_line(const std::string& line) const;
  // Throws, with the program's error output, if its output ends first.
  std::string read_line();
  void signal(int number) const;
  // Closes its input and waits for its end. `out` is what read_line() has not taken.
  Outcome finish();

 private:
  bool read_more();

  pid_t pid_ = -1;
  int channel_ = -1;
  int errors_ = -1;
  std::string unread_;
};

Outcome run(const Words& command, const Words& environment = {});
bool is_installed(const std::string& program);

}  // namespace test
