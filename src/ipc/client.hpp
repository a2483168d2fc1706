#pragma once

#include <memory>
#include <unordered_map>

#include "ipc/protocol.hpp"
#include "memory/storage.hpp"
#include "os/socket.hpp"

namespace cuvis_cuda::impl {

// The exporter's side of a connection to one importer, with that importer's leases. The leases end
// when the connection does.
class Client : Immovable {
 public:
  explicit Client(Socket socket) : socket_(std::move(socket)) {}

  int fd() const { return socket_.fd(); }
  bool is_gone() const { return gone_; }
  // Handles pending requests without blocking. If the importer has hung up or sent a malformed
  // message, is_gone() is true afterwards.
  void serve(unsigned max_requests);

 private:
  using Leases = std::unordered_map<uint64_t, std::shared_ptr<Storage>>;

  void handle(const Socket::Message& message);
  void open(const LeaseRequest& request);
  void end_lease(Leases::iterator lease, bool reusable);
  void drop();

  Socket socket_;
  Leases leases_;
  bool gone_ = false;
};

}  // namespace cuvis_cuda::impl
