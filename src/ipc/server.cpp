#include "ipc/server.hpp"

#include <atomic>
#include <list>
#include <mutex>
#include <thread>

#include "base/log.hpp"
#include "ipc/client.hpp"
#include "ipc/rendezvous.hpp"
#include "os/thread.hpp"

namespace cuvis_cuda::impl {
namespace {

using namespace std::chrono_literals;

// More than a socket's buffer holds.
constexpr unsigned kAllRequests = 4096;
constexpr auto kPauseAfterFailure = 50ms;

class Server {
 public:
  void start() {
    const std::lock_guard lock(mutex_);
    if (started_) return;
    // Read here, since getenv on the server's thread would race with the program's setenv.
    trusted_.emplace();
    if (!listener_) listen();
    start_lasting_thread("cuvis-export", [this] { run(); });
    started_ = true;
  }

  void settle() {
    const std::lock_guard lock(mutex_);
    for (Client& client : clients_) client.serve(kAllRequests);
  }

  std::shared_ptr<const void> keep_reachable() const { return need_for_file_; }

  // A file that stays is removed by the next exporter.
  void remove_file_unless_needed() const {
    if (has_file_ && need_for_file_.use_count() == 1) listener_->remove_file();
  }

 private:
  void listen() {
    const SocketAddress address = socket_of(this_process_id());
    try {
      listener_ = std::make_unique<Listener>(address);
    } catch (const Error& error) {
      if (!address.folder) throw;
      fail(error.kind(), "{}; check {}", error.what(), kSocketFolderVariable);
    }
    if (!address.folder) return;
    remove_dead_sockets(*address.folder, kSocketPrefix);
    has_file_ = true;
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
    std::vector<int> sockets{accepting ? listener_->number() : -1};
    for (const Client& client : clients_) sockets.push_back(client.number());
    const auto ready =
        wait_for_input(sockets, accepting ? std::nullopt : std::optional(accept_from_));

    const std::lock_guard lock(mutex_);
    size_t index = 1;
    for (Client& client : clients_) {
      if (ready[index++]) client.serve(1);
    }
    clients_.remove_if([](const Client& client) { return client.is_gone(); });
    if (ready.front()) admit();
  }

  void admit() {
    try {
      auto socket =
          trusted_ ? accept_and_greet(*listener_, *trusted_, kExportDialect) : std::nullopt;
      if (socket) clients_.emplace_back(std::move(*socket));
    } catch (const Error& error) {
      // With no descriptors left the listener stays ready, and the others must still be served.
      log_warning(error.what());
      accept_from_ = std::chrono::steady_clock::now() + kPauseAfterFailure;
    }
  }

  std::mutex mutex_;
  bool started_ = false;
  std::optional<TrustedUsers> trusted_;
  std::unique_ptr<Listener> listener_;
  std::atomic<bool> has_file_ = false;
  std::shared_ptr<const void> need_for_file_ = std::make_shared<char>();
  std::list<Client> clients_;
  Deadline accept_from_;
};

// Runs after the program's exit handlers and destructors, which may still export and publish.
[[gnu::destructor]] void at_end_of_exit() { per_process<Server>().remove_file_unless_needed(); }

}  // namespace

void start_server() { per_process<Server>().start(); }

void settle_leases() { per_process<Server>().settle(); }

std::shared_ptr<const void> keep_server_reachable() {
  return per_process<Server>().keep_reachable();
}

}  // namespace cuvis_cuda::impl
