#pragma once

#include <optional>
#include <vector>

#include "base/immovable.hpp"
#include "channel/subscriber/joining.hpp"
#include "os/listener.hpp"

namespace cuvis_cuda::impl {

// A subscriber's notice that it waits for a channel's next publisher. That publisher connects to
// it, and keeps its first frames until the connection ends.
class Waiter : Immovable {
 public:
  explicit Waiter(const Endpoint& channel);
  ~Waiter();

  // Readable when a publisher has connected, or -1.
  int fd() const { return listener_ ? listener_->fd() : -1; }
  // Takes the connections of the publishers that have come so far. Returns the number of frames of
  // those that have closed their channels already.
  uint64_t accept_publishers();
  // Ends the connections that have been taken, and returns the same for them.
  uint64_t release_publishers();

 private:
  uint64_t read_farewell(const Socket& publisher) const;

  const TrustedUsers& trusted_;
  std::optional<Listener> listener_;
  std::vector<Socket> publishers_;
};

}  // namespace cuvis_cuda::impl
