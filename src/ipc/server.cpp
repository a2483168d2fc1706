#include "ipc/server.hpp"

#include <list>
#include <mutex>
#include <thread>

#include "base/log.hpp"
#include "ipc/client.hpp"
#include "ipc/rendezvous.hpp"
#include "os/event_flag.hpp"
#include "os/thread.hpp"

namespace cuvis_cuda::impl {
namespace {

using namespace std::chrono_literals;

// More requests than a socket's buffer can hold, so that settle() reads all that are pending.
constexpr unsigned kAllRequests = 4096;
constexpr auto kPauseAfterFailure = 50ms;

// The process's export server: a listening socket, the connected importers, and the thread that
// serves them.
class Server {
 public:
  void start() {
    const std::lock_guard lock(mutex_);
    // Read here, since getenv on the server's thread would race with the program's setenv.
    if (!started_) trusted_.emplace();
    if (const auto current = listener(); !current) {
      listen(socket_of(this_process_id()));
    } else if (current->has_lost_file()) {
      listen(current->address());
    }
    if (started_) return;
    start_daemon_thread("cuvis-export", [this] { run(); });
    started_ = true;
  }

  void settle() {
    const std::lock_guard lock(mutex_);
    for (Client& client : clients_) client.serve(kAllRequests);
  }

  std::shared_ptr<const void> keep_reachable() const { return keep_file_token_; }

  // If the file is left behind, the next exporter removes it.
  void remove_file_unless_needed() const {
    const auto current = listener();
    if (current && keep_file_token_.use_count() == 1) current->remove_file();
  }

 private:
  std::shared_ptr<const Listener> listener() const {
    const std::lock_guard lock(listener_mutex_);
    return listener_;
  }

  void listen(const SocketAddress& address) try {
    if (address.folder && !listener_changed_) listener_changed_.emplace();
    auto fresh = std::make_shared<const Listener>(address);
    {
      const std::lock_guard lock(listener_mutex_);
      listener_ = std::move(fresh);
    }
    if (listener_changed_) listener_changed_->raise();
    if (address.folder) remove_dead_sockets(*address.folder, kSocketPrefix);
  } catch (const Error& error) {
    if (!address.folder) throw;
    fail(error.kind(), "{}; check {}", error.what(), kSocketFolderVariable);
  }

  void run() {
    for (;;) {
      try {
        serve_once();
      } catch (const std::exception& error) {
        log_warning(error.what());
        std::this_thread::sleep_for(kPauseAfterFailure);
      }
    }
  }

  // Only this thread adds and removes clients, so it reads the list without the lock.
  void serve_once() {
    const bool accepting = std::chrono::steady_clock::now() >= accept_from_;
    const auto current = listener();
    std::vector<int> sockets{accepting ? current->fd() : -1,
                             listener_changed_ ? listener_changed_->fd() : -1};
    for (const Client& client : clients_) sockets.push_back(client.fd());
    const auto ready =
        wait_for_input(sockets, accepting ? std::nullopt : std::optional(accept_from_));

    const std::lock_guard lock(mutex_);
    if (listener_changed_ && ready[1]) listener_changed_->lower();
    size_t index = 2;
    for (Client& client : clients_) {
      if (ready[index++]) client.serve(1);
    }
    clients_.remove_if([](const Client& client) { return client.is_gone(); });
    if (ready.front()) admit(*current);
  }

  void admit(const Listener& current) {
    try {
      auto socket = trusted_ ? accept_and_greet(current, *trusted_, kExportProtocol) : std::nullopt;
      if (socket) clients_.emplace_back(std::move(*socket));
    } catch (const Error& error) {
      // Without free descriptors, accept fails and the listener stays readable. Stop polling it for
      // a while, and keep serving the connected clients.
      log_warning(error.what());
      accept_from_ = std::chrono::steady_clock::now() + kPauseAfterFailure;
    }
  }

  std::mutex mutex_;
  bool started_ = false;
  std::optional<TrustedUsers> trusted_;
  // Separate from mutex_, which the thread that calls exit() may already hold.
  mutable std::mutex listener_mutex_;
  std::shared_ptr<const Listener> listener_;
  std::optional<EventFlag> listener_changed_;  // only with a socket folder
  std::shared_ptr<const void> keep_file_token_ = std::make_shared<char>();
  std::list<Client> clients_;
  Deadline accept_from_;
};

// Runs after the program's exit handlers and destructors, which may still export and publish.
[[gnu::destructor]] void at_end_of_exit() { per_process<Server>().remove_file_unless_needed(); }

}  // namespace

void start_server() { per_process<Server>().start(); }

void process_pending_releases() { per_process<Server>().settle(); }

std::shared_ptr<const void> keep_server_reachable() {
  return per_process<Server>().keep_reachable();
}

}  // namespace cuvis_cuda::impl
