#include "ipc/connection.hpp"

#include <algorithm>
#include <deque>
#include <mutex>
#include <thread>

#include "base/weak_map.hpp"
#include "ipc/rendezvous.hpp"
#include "memory/deferred.hpp"
#include "os/input_file.hpp"

namespace cuvis_cuda::impl {
namespace {

constexpr size_t kMaxIdle = 8;
// How long to spin for an answer before sleeping. Waking up would about double the usual wait.
constexpr std::chrono::microseconds kUsualAnswerTime{250};

[[noreturn]] void fail_as_timeout() {
  fail(CUVIS_CUDA_ERROR_TIMEOUT,
       "the exporter did not answer in time; it may be stopped, or out of file descriptors");
}

[[noreturn]] void fail_as_gone() {
  fail(CUVIS_CUDA_ERROR_UNREACHABLE, "the exporter has exited, and its exports have ended");
}

Socket::Message receive(const Socket& socket, Deadline deadline) {
  const Deadline awake_until = std::chrono::steady_clock::now() + kUsualAnswerTime;
  for (Socket::Message message;;) {
    if (std::chrono::steady_clock::now() < awake_until) {
      std::this_thread::yield();
    } else if (!socket.wait_for_message(deadline)) {
      fail_as_timeout();
    }
    const Socket::Result result = socket.receive(message);
    if (result == Socket::Result::kClosed) fail_as_gone();
    if (result == Socket::Result::kDone) return message;
  }
}

Socket connect_and_greet(const RandomId& process, Deadline deadline) {
  const SocketAddress address = socket_of(process);
  auto socket = connect_to(address, deadline);
  if (!socket) {
    fail(CUVIS_CUDA_ERROR_UNREACHABLE,
         "no one listens on {}: the exporter has exited{}, or is in another container; there, set "
         "{} in both processes to a folder that they share",
         address.to_string(),
         address.folder ? ", has lost its socket file and not exported since" : "",
         kSocketFolderVariable);
  }
  check_server(*socket, TrustedUsers(), kExportProtocol);
  check_greeting(*socket, receive(*socket, deadline).bytes, kExportProtocol);
  return std::move(*socket);
}

// This process's connection to one exporter.
struct Connection {
  explicit Connection(Socket greeted) : socket(std::move(greeted)) {}

  Socket socket;
  std::timed_mutex exchange;  // held from a request to its answer
  uint64_t leases_asked = 0;
};

// The connections to all exporters. Leases keep them open, and the most recent few stay open
// without one.
class Connections {
 public:
  std::shared_ptr<Connection> to(const RandomId& process, Deadline deadline) {
    if (auto known = by_process_.find(process)) return known;
    auto fresh = by_process_.insert(
        process, std::make_shared<Connection>(connect_and_greet(process, deadline)));
    const std::lock_guard lock(mutex_);
    std::erase_if(recent_, [](const auto& old) { return old->socket.is_closed_by_peer(); });
    if (recent_.size() == kMaxIdle) recent_.pop_front();
    recent_.push_back(fresh);
    return fresh;
  }

  void close_idle() {
    const std::lock_guard lock(mutex_);
    recent_.clear();
  }

 private:
  WeakMap<RandomId, Connection> by_process_;
  std::mutex mutex_;
  std::deque<std::shared_ptr<Connection>> recent_;
};

// A lease on another process's export. Destroying it sends the release, from the background thread
// if the socket is full.
class Lease : public KeepAlive {
 public:
  Lease(std::shared_ptr<Connection> connection, uint64_t number)
      : connection_(std::move(connection)), release_{.kind = kRelease, .lease = number} {}

  ~Lease() override {
    auto send = [connection = connection_, release = release_] {
      try {
        return connection->socket.send(bytes_of(release)) != Socket::Result::kWouldBlock;
      } catch (const Error&) {
        return false;
      }
    };
    if (!send()) defer_indefinitely(std::move(send));
  }

  void forbid_reuse() override { release_.kind = kAbandon; }

 private:
  std::shared_ptr<Connection> connection_;
  LeaseRequest release_;
};

void send(const Socket& socket, const LeaseRequest& request, Deadline deadline) {
  for (;;) {
    const Socket::Result result = socket.send(bytes_of(request));
    if (result == Socket::Result::kDone) return;
    if (result == Socket::Result::kClosed) fail_as_gone();
    if (!socket.wait_for_room(deadline)) fail_as_timeout();
  }
}

// Skips late answers to earlier requests that timed out.
Socket::Message receive_answer(const Socket& socket, uint64_t lease, Deadline deadline) {
  for (;;) {
    Socket::Message message = receive(socket, deadline);
    if (message.bytes.size() < sizeof(LeaseReply)) fail_as_malformed(kExportProtocol);
    if (read_as<LeaseReply>(message.bytes.data()).lease == lease) return message;
    if (std::chrono::steady_clock::now() > deadline) fail_as_timeout();
  }
}

void read_answer(Socket::Message message, Grant& grant) {
  const auto answer = read_as<LeaseReply>(message.bytes.data());
  std::string rest = message.bytes.substr(sizeof answer);
  if (answer.verdict == kEnded) fail_as_ended();
  if (answer.verdict == kFailed) fail(CUVIS_CUDA_ERROR_SYSTEM, "the exporter failed: {}", rest);
  if (answer.verdict != kGranted || answer.description_in_file > 1)
    fail_as_malformed(kExportProtocol);
  check_descriptor(answer.terms.descriptor);
  const size_t memory_files = exporter_fd(answer.terms.descriptor) ? 1 : 0;
  auto& files = message.descriptors;
  if (files.size() != memory_files + answer.description_in_file) {
    if (!message.lost_descriptors) fail_as_malformed(kExportProtocol);
    fail(CUVIS_CUDA_ERROR_SYSTEM,
         "this process has no file descriptor left for the export; raise the limit with ulimit -n");
  }
  grant.terms = answer.terms;
  if (memory_files == 1) grant.file = std::make_shared<FileDescriptor>(std::move(files.front()));
  grant.description = answer.description_in_file == 0
                          ? std::move(rest)
                          : InputFile(std::move(files.back()), "the image description")
                                .read_all(kMaxDescriptionBytes);
}

}  // namespace

Grant request_grant(const Ticket& ticket, std::chrono::milliseconds timeout) {
  const Deadline deadline = std::chrono::steady_clock::now() + timeout;
  const auto connection = per_process<Connections>().to(ticket.process, deadline);
  // The timeout uses the system clock, since ThreadSanitizer does not see a timed lock on the
  // steady clock.
  const std::unique_lock lock(connection->exchange, std::chrono::system_clock::now() + timeout);
  if (!lock) fail_as_timeout();
  const uint64_t lease = ++connection->leases_asked;
  send(connection->socket, {.kind = kOpen, .lease = lease, .export_id = ticket.export_id},
       deadline);
  Grant grant{.keep_alive = std::make_unique<Lease>(connection, lease)};
  read_answer(receive_answer(connection->socket, lease, deadline), grant);
  return grant;
}

void close_idle_connections() { per_process<Connections>().close_idle(); }

void fail_as_ended() {
  fail(CUVIS_CUDA_ERROR_ENDED,
       "the export has ended; its exporter must keep it until the descriptor has been opened");
}

}  // namespace cuvis_cuda::impl
