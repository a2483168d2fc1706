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

Acceptor::Acceptor(const std::string& name) { listener_ = claim_name(name); }

Acceptor::~Acceptor() {
  stop();
  for (const Guest& guest : guests_) see_off(guest);
}

void Acceptor::start(std::shared_ptr<SlotPool> pool, const Descriptor& slots) {
  pool_ = std::move(pool);
  slots_ = slots;
  thread_ = start_thread("cuvis-publish", [this] { run(); });
}

void Acceptor::stop() {
  is_stopping_ = true;
  stop_.raise();
  if (thread_.joinable()) thread_.join();
  if (listener_) listener_->remove_file();
  listener_.reset();
}

void Acceptor::run() {
  while (!is_stopping_) {
    try {
      serve_once();
    } catch (const std::exception& error) {
      log_warning(format_text("channel \"{}\": {}", pool_->name(), error.what()));
      std::this_thread::sleep_for(kPauseAfterFailure);
    }
  }
}

void Acceptor::serve_once() {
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
  const auto is_attaching = [](const Guest& guest) { return !guest.subscriber; };
  pool_->set_attaching(static_cast<uint32_t>(std::ranges::count_if(guests_, is_attaching)));
}

void Acceptor::receive_guest() {
  auto socket = listener_ ? accept_and_greet(*listener_, trusted_, kChannelProtocol) : std::nullopt;
  if (!socket) return;
  const int page = pool_->control_block().file();
  if (socket->send(bytes_of(Offer{pool_->status(), slots_}), {&page, 1}) == Socket::Result::kDone) {
    guests_.emplace_back(std::move(*socket));
  }
}

bool Acceptor::serve(Guest& guest) {
  Socket::Message message;
  const Socket::Result result = guest.socket.receive(message);
  if (result != Socket::Result::kDone) return result == Socket::Result::kNotNow;
  if (guest.subscriber) {
    log_warning(format_text("channel \"{}\" dropped a subscriber that sent a second message",
                            pool_->name()));
    return false;
  }
  try {
    answer_join(guest, message);
    return true;
  } catch (const Error& error) {
    log_warning(
        format_text("channel \"{}\" refused a subscriber: {}", pool_->name(), error.what()));
    guest.socket.send(std::string(bytes_of(Welcome{error.kind()})) + error.what());
    return false;
  }
}

void Acceptor::answer_join(Guest& guest, Socket::Message& message) {
  SubscriberProxy& subscriber = guest.subscriber.emplace(guest.socket, message);
  message.descriptors.clear();  // so that the publisher's files are at rest once the attach returns
  const uint64_t taken = pool_->admit(subscriber);
  guest.socket.send(bytes_of(Welcome{.taken = taken}));
}

void Acceptor::see_off(const Guest& guest) {
  if (!guest.subscriber) return;
  pool_->dismiss(*guest.subscriber);
  if (!guest.subscriber->offence().empty()) {
    log_warning(format_text("channel \"{}\" dropped a subscriber: {}", pool_->name(),
                            guest.subscriber->offence()));
  }
}

}  // namespace cuvis_cuda::impl
