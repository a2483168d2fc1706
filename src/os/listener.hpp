#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "os/socket.hpp"

namespace cuvis_cuda::impl {

// A file in a folder or, with no folder, a name in the network namespace.
struct SocketAddress {
  std::optional<std::string> folder;
  std::string name;

  std::string spelled() const { return folder ? *folder + "/" + name : "@" + name; }
};

class Listener {
 public:
  // Anyone may connect, so the caller checks each peer's user.
  explicit Listener(SocketAddress address);

  // Nothing if no one is waiting.
  std::optional<Socket> accept() const;
  void remove_file() const;
  int number() const { return descriptor_.get(); }

 private:
  SocketAddress address_;
  FileDescriptor descriptor_;
};

// Nothing if no one listens there. Throws a timeout if the listener's queue stays full.
std::optional<Socket> connect_to(const SocketAddress& address, Deadline deadline);

// Listens under a name that others may want too, in place of a killed process's socket. Throws
// CUVIS_CUDA_ERROR_IN_USE if someone listens there.
Listener claim_address(const SocketAddress& address);

// The names that start with the given one and that someone listens on, sorted.
std::vector<std::string> names_listened_on(const SocketAddress& start);

// Removes the socket files with this prefix that killed processes left behind.
void remove_dead_sockets(const std::string& folder, std::string_view prefix);

}  // namespace cuvis_cuda::impl
