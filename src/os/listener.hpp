#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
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
  // Whether its socket file has been removed or replaced, so that no one can connect any more.
  bool has_lost_file() const;
  // Leaves alone a file that another listener has put in its place.
  void remove_file() const;
  const SocketAddress& address() const { return address_; }
  int number() const { return descriptor_.get(); }

 private:
  SocketAddress address_;
  FileDescriptor descriptor_;
  // The device and inode of its file. No other file gets them while the socket is open.
  std::optional<std::pair<uint64_t, uint64_t>> file_;
};

// Nothing if no one listens there. Throws a timeout if the listener's queue stays full.
std::optional<Socket> connect_to(const SocketAddress& address, Deadline deadline);

// Listens under a name that others may want too, in place of a killed process's socket. Throws
// CUVIS_CUDA_ERROR_IN_USE if someone listens there, or is claiming the name. It never waits.
Listener claim_address(const SocketAddress& address);

// The names that start with the given one and that someone listens on, sorted.
std::vector<std::string> names_listened_on(const SocketAddress& start);

// Removes the socket files with this prefix that killed processes left behind.
void remove_dead_sockets(const std::string& folder, std::string_view prefix);

}  // namespace cuvis_cuda::impl
