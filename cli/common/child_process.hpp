#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/immovable.hpp"
#include "common/clock.hpp"
#include "os/file_descriptor.hpp"

namespace cli {

// A child process that runs one of this program's hidden commands. Parent and child exchange short
// messages over a socket, which is the child's standard input.
class ChildProcess : cuvis_cuda::impl::Immovable {
 public:
  // Error messages call the child "the <role> process".
  ChildProcess(std::string role, std::vector<std::string> arguments);
  // Closes the socket and ends the child, with SIGKILL if SIGTERM is not enough.
  ~ChildProcess();

  pid_t pid() const { return pid_; }
  void send(const std::string& message) const;
  // Throws if the child fails, dies or runs out of time, or if the user interrupts the wait.
  std::string receive(std::optional<Seconds> limit = std::nullopt);

 private:
  bool ends_within(Seconds limit);
  std::string how_it_ended();

  std::string role_;
  pid_t pid_ = -1;
  cuvis_cuda::impl::FileDescriptor socket_;
  std::optional<int> wait_status_;
};

// The child's side of the socket.
namespace parent {

// Runs the child's work. If that throws, ChildProcess::receive() throws the error in the parent.
void serve(const std::function<void()>& work);
void send(const std::string& message);
// Throws once the parent has closed the socket.
std::string receive();

}  // namespace parent
}  // namespace cli
