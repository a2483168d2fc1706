#include "channel/subscriber/waiter.hpp"

#include "channel/protocol/directory.hpp"

namespace cuvis_cuda::impl {

// Without the notice, as in a socket folder that it cannot write to, a subscriber still attaches,
// but may miss the first frames.
Waiter::Waiter(const Endpoint& channel) : trusted_(channel.trusted) {
  try {
    listener_.emplace(new_waiter_socket(channel.address));
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): see above
  }
}

Waiter::~Waiter() {
  if (listener_) listener_->remove_file();
}

uint64_t Waiter::accept_publishers() {
  uint64_t frames = 0;
  while (auto publisher = listener_ ? listener_->accept() : std::nullopt) {
    if (publisher->is_closed_by_peer()) {
      frames += read_farewell(*publisher);
    } else {
      publishers_.push_back(std::move(*publisher));
    }
  }
  return frames;
}

uint64_t Waiter::release_publishers() {
  uint64_t frames = 0;
  for (const Socket& publisher : std::exchange(publishers_, {})) frames += read_farewell(publisher);
  return frames;
}

uint64_t Waiter::read_farewell(const Socket& publisher) const {
  Socket::Message message;
  const bool has_one = trusted_.contains(publisher.peer_user()) &&
                       publisher.receive(message) == Socket::Result::kDone &&
                       message.bytes.size() == sizeof(Farewell);
  return has_one ? read_as<Farewell>(message.bytes.data()).frames : 0;
}

}  // namespace cuvis_cuda::impl
