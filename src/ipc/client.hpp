#pragma once

#include <memory>
#include <unordered_map>

#include "ipc/protocol.hpp"
#include "memory/storage.hpp"
#include "os/socket.hpp"

namespace cuvis_cuda::impl {

// An importer as its exporter sees it: a connection, and the leases that end with it.
class Client : Immovable {
 public:
  explicit Client(Socket socket) : socket_(std::move(socket)) {}

  int number() const { return socket_.number(); }
  bool is_gone() const { return gone_; }
  // Answers up to that many waiting requests, and never blocks. A client that hangs up or sends
  // nonsense is gone afterwards.
  void serve(unsigned most_requests);

 private:
  using Leases = std::unordered_map<uint64_t, std::shared_ptr<Storage>>;

  void handle(const Socket::Message& message);
  void open(const Request& request);
  void end_lease(Leases::iterator lease, bool reusable);
  void drop();

  Socket socket_;
  Leases leases_;
  bool gone_ = false;
};

}  // namespace cuvis_cuda::impl
