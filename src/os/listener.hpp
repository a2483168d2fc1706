#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "os/socket.hpp"

namespace cuvis_cuda::impl {

// The address of a Unix socket: a file in a folder or, without a folder, an abstract name in the
// network namespace.
struct SocketAddress {
  std::optional<std::string> folder;
  std::string name;

  std::string to_string() const { return folder ? *folder + "/" + name : "@" + name; }
};

// A listening Unix socket that never blocks.
class Listener {
 public:
  // Anyone may connect, so the caller checks each peer's user.
  explicit Listener(SocketAddress address);

  // Returns nullopt if no connection is pending.
  std::optional<Socket> accept() const;
  // Whether its socket file has been removed or replaced, so that no one can connect any more.
  bool has_lost_file() const;
  // Removes the socket file, unless another listener has replaced it with its own.
  void remove_file() const;
  const SocketAddress& address() const { return address_; }
  int fd() const { return descriptor_.get(); }

 private:
  SocketAddress address_;
  FileDescriptor descriptor_;
  // The device and inode of the socket file. The inode is not reused while the socket is open.
  std::optional<std::pair<uint64_t, uint64_t>> file_;
};

// Returns nullopt if nothing listens there. Throws a timeout if the listener's backlog stays full.
std::optional<Socket> connect_to(const SocketAddress& address, Deadline deadline);

// Listens on an address that other processes may compete for, and replaces the stale socket file of
// a killed process. It never waits: it throws CUVIS_CUDA_ERROR_IN_USE if another process listens
// there or is claiming the address.
Listener claim_address(const SocketAddress& address);

// Lists the names that begin with `start.name` and have a live listener, sorted.
std::vector<std::string> names_listened_on(const SocketAddress& start);

// Removes the socket files with this prefix that killed processes left behind.
void remove_dead_sockets(const std::string& folder, std::string_view prefix);

}  // namespace cuvis_cuda::impl
