#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.hpp"

// A child is this program again, running a hidden command. Parent and child exchange short messages
// over a socket, which is the child's standard input.
namespace cli {

class Child {
 public:
  // Messages call it "the <role> process".
  Child(std::string role, std::vector<std::string> arguments);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  // Hangs up, and kills a child that does not end then.
  ~Child();

  pid_t pid() const { return pid_; }
  void send(const std::string& message) const;
  // Throws if the child fails, dies or runs out of time, or if the user interrupts the wait.
  std::string receive(std::optional<Seconds> limit = std::nullopt);

 private:
  bool ends_within(Seconds limit);
  std::string how_it_ended();

  std::string role_;
  pid_t pid_ = -1;
  int socket_ = -1;
  std::optional<int> wait_status_;
};

namespace parent {

// Runs a child's work. What it throws is thrown by the parent's receive().
void serve(const std::function<void()>& work);
void send(const std::string& message);
// Throws once the parent has hung up.
std::string receive();

}  // namespace parent
}  // namespace cli
