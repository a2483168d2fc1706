#pragma once

#include <list>
#include <optional>
#include <thread>

#include "channel/publisher/slot_pool.hpp"
#include "ipc/server.hpp"
#include "os/event_flag.hpp"

namespace cuvis_cuda::impl {

// The thread that admits a channel's subscribers and notices their end. It waits for no one.
class Acceptor : Immovable {
 public:
  // Takes the name at once; start() must follow.
  explicit Acceptor(const std::string& name);
  // Hangs up on the subscribers.
  ~Acceptor();

  void start(std::shared_ptr<SlotPool> pool, const Descriptor& slots);
  // Gives up the name, and keeps the subscribers.
  void stop();

 private:
  struct Guest {
    explicit Guest(Socket greeted) : socket(std::move(greeted)) {}

    Socket socket;
    std::optional<SubscriberProxy> subscriber;
  };

  void run();
  void serve_once();
  void receive_guest();
  // False once the guest has gone.
  bool serve(Guest& guest);
  void answer_join(Guest& guest, Socket::Message& message);
  void see_off(const Guest& guest);

  TrustedUsers trusted_;
  // The thread makes offers all through the process's exit, and they must be good.
  std::shared_ptr<const void> server_of_slots_ = keep_server_reachable();
  std::optional<Listener> listener_;
  EventFlag stop_;
  std::atomic<bool> is_stopping_ = false;
  std::shared_ptr<SlotPool> pool_;
  Descriptor slots_{};
  std::list<Guest> guests_;
  std::thread thread_;
};

}  // namespace cuvis_cuda::impl
