#include "channel/publisher/acceptor.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "channel/protocol/directory.hpp"
#include "channel/protocol/waiting.hpp"
#include "os/thread.hpp"

namespace cuvis_cuda::impl {
namespace {

// With no descriptors left the listener stays ready.
constexpr std::chrono::milliseconds kPauseAfterFailure{20};

// A killed publisher keeps its socket until the driver has torn its context down.
constexpr std::chrono::seconds kLongestDeath{2};

bool holder_goes_away(const SocketAddress& address, Deadline deadline) try {
  const auto holder = connect_to(address, deadline);
  char greeting = 0;
  return !holder || (holder->wait_for_message(deadline) &&
                     holder->receive(greeting) == Socket::Result::kClosed);
} catch (const Error&) {
  return false;
}

Listener claim_once_free(const SocketAddress& address) {
  const Deadline deadline = Clock::now() + kLongestDeath;
  for (Backoff backoff;;) {
    try {
      return claim_address(address);
    } catch (const Error& error) {
      if (error.kind() != CUVIS_CUDA_ERROR_IN_USE || !holder_goes_away(address, deadline) ||
          !backoff.pause(deadline)) {
        throw;
      }
    }
  }
}

Listener claim_name(const std::string& name) {
  const SocketAddress address = socket_of_channel(name);
  try {
    return claim_once_free(address);
  } catch (const Error& error) {
    if (error.kind() == CUVIS_CUDA_ERROR_IN_USE) {
      fail(error.kind(),
           "channel \"{}\" already has a publisher; end that one, or choose another name", name);
    }
    if (!address.folder) throw;
    fail(error.kind(), "{}; check {}", error.what(), kSocketFolderVariable);
  }
}

}  // namespace

Reception::Reception(const std::string& name) { listener_ = claim_name(name); }

Reception::~Reception() {
  stop();
  for (const Guest& guest : guests_) see_off(guest);
}

void Reception::start(std::shared_ptr<Ring> ring, const Descriptor& slots) {
  ring_ = std::move(ring);
  slots_ = slots;
  thread_ = start_thread("cuvis-publish", [this] { run(); });
}

void Reception::stop() {
  is_stopping_ = true;
  stop_.raise();
  if (thread_.joinable()) thread_.join();
  if (listener_) listener_->remove_file();
  listener_.reset();
}

void Reception::run() {
  while (!is_stopping_) {
    try {
      serve_once();
    } catch (const std::exception& error) {
      log_warning(text("channel \"{}\": {}", ring_->name(), error.what()));
      std::this_thread::sleep_for(kPauseAfterFailure);
    }
  }
}

void Reception::serve_once() {
  std::vector<int> sockets{listener_ ? listener_->number() : -1, stop_.number()};
  for (const Guest& guest : guests_) sockets.push_back(guest.socket.number());
  const auto ready = wait_for_input(sockets, std::nullopt);

  size_t index = 2;
  for (auto guest = guests_.begin(); guest != guests_.end();) {
    if (ready[index++] && !serve(*guest)) {
      see_off(*guest);
      guest = guests_.erase(guest);
    } else {
      ++guest;
    }
  }
  if (ready.front()) receive_guest();
  const auto is_attaching = [](const Guest& guest) { return !guest.member; };
  ring_->set_attaching(static_cast<uint32_t>(std::ranges::count_if(guests_, is_attaching)));
}

void Reception::receive_guest() {
  auto socket = listener_ ? accept_and_greet(*listener_, trusted_, kChannelDialect) : std::nullopt;
  if (!socket) return;
  const int page = ring_->board().file();
  if (socket->send(bytes_of(Offer{ring_->status(), slots_}), {&page, 1}) == Socket::Result::kDone) {
    guests_.emplace_back(std::move(*socket));
  }
}

bool Reception::serve(Guest& guest) {
  Socket::Message message;
  const Socket::Result result = guest.socket.receive(message);
  if (result != Socket::Result::kDone) return result == Socket::Result::kNotNow;
  if (guest.member) {
    log_warning(
        text("channel \"{}\" dropped a subscriber that sent a second message", ring_->name()));
    return false;
  }
  try {
    answer_join(guest, message);
    return true;
  } catch (const Error& error) {
    log_warning(text("channel \"{}\" refused a subscriber: {}", ring_->name(), error.what()));
    guest.socket.send(std::string(bytes_of(Welcome{error.kind()})) + error.what());
    return false;
  }
}

void Reception::answer_join(Guest& guest, Socket::Message& message) {
  Member& member = guest.member.emplace(guest.socket, message);
  message.descriptors.clear();  // so that the publisher's files are at rest once the attach returns
  const uint64_t taken = ring_->admit(member);
  guest.socket.send(bytes_of(Welcome{.taken = taken}));
}

void Reception::see_off(const Guest& guest) {
  if (!guest.member) return;
  ring_->dismiss(*guest.member);
  if (!guest.member->offence().empty()) {
    log_warning(
        text("channel \"{}\" dropped a subscriber: {}", ring_->name(), guest.member->offence()));
  }
}

}  // namespace cuvis_cuda::impl
