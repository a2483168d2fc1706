#pragma once

#include <optional>
#include <vector>

#include "base/error.hpp"
#include "base/immovable.hpp"
#include "channel/protocol/directory.hpp"

namespace cuvis_cuda::impl {

// A subscriber's notice that it waits for a channel's next publisher. That publisher connects to
// it, and keeps its first frames until the connection ends.
class Waiter : Immovable {
 public:
  // Without the notice, as in a socket folder that it cannot write to, a subscriber still attaches,
  // but may miss the first frames.
  explicit Waiter(const SocketAddress& channel) {
    try {
      listener_.emplace(new_waiter_socket(channel));
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): see above
    }
  }
  ~Waiter() {
    if (listener_) listener_->remove_file();
  }

  // Readable when a publisher has connected, or -1.
  int fd() const { return listener_ ? listener_->fd() : -1; }
  // Takes the connections of the publishers that have come so far.
  void accept_publishers() {
    while (auto publisher = listener_ ? listener_->accept() : std::nullopt) {
      if (!publisher->is_closed_by_peer()) publishers_.push_back(std::move(*publisher));
    }
  }
  // Ends the connections that have been taken.
  void release_publishers() { publishers_.clear(); }

 private:
  std::optional<Listener> listener_;
  std::vector<Socket> publishers_;
};

}  // namespace cuvis_cuda::impl
