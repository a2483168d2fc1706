#include "common/child_process.hpp"

#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <thread>
#include <utility>

#include "common/failure.hpp"
#include "common/interrupt.hpp"

namespace cli {
namespace {

constexpr Seconds kExitTimeout(3);
constexpr size_t kMaxMessageSize = 16384;
// A packet's first byte. After kFailure come the error's kind, a space and its message.
constexpr char kMessage = '+';
constexpr char kFailure = '-';

// Ignores errors: the next receive reports that the peer has gone.
void send_packet(int socket, const std::string& packet) {
  ::send(socket, packet.data(), packet.size(), MSG_NOSIGNAL);
}

bool readable_within(int socket, std::optional<Seconds> limit) {
  const auto start = Clock::now();
  std::array<pollfd, 2> watched{{{socket, POLLIN, 0}, {interrupt::descriptor(), POLLIN, 0}}};
  while (!limit || Clock::now() - start < *limit) {
    const int ready = poll(watched.data(), watched.size(), limit ? 50 : -1);
    interrupt::throw_if_caught();
    if (ready > 0) return true;
  }
  return false;
}

// Returns nothing if the peer has closed the socket, and throws a failure that the peer sent.
std::optional<std::string> receive_message(int socket) {
  std::string packet(kMaxMessageSize, '\0');
  ssize_t length = recv(socket, packet.data(), packet.size(), 0);
  // If the peer exited with input unread, ECONNRESET comes once, before its last messages.
  if (length < 0 && errno == ECONNRESET) length = recv(socket, packet.data(), packet.size(), 0);
  if (length <= 0) return std::nullopt;
  std::string body = packet.substr(1, static_cast<size_t>(length) - 1);
  if (packet.front() == kMessage) return body;
  const size_t space = body.find(' ');
  throw Failure(body.substr(0, space), body.substr(space + 1));
}

}  // namespace

ChildProcess::ChildProcess(std::string role, std::vector<std::string> arguments)
    : role_(std::move(role)) {
  std::string program = std::filesystem::read_symlink("/proc/self/exe");
  std::vector<char*> words{program.data()};
  for (auto& argument : arguments) words.push_back(argument.data());
  words.push_back(nullptr);

  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    fail_system("cannot connect to the {} process", role_);
  }
  socket_ = cuvis_cuda::impl::FileDescriptor::from([&] { return ends[0]; });
  // An inherited SIG_IGN would discard the child's status.
  std::signal(SIGCHLD, SIG_DFL);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  // Anything that a driver prints in the child must stay out of the parent's standard output.
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  const int error = posix_spawn(&pid_, program.c_str(), &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (error != 0) throw cuvis_cuda::impl::system_error(error, "cannot start " + program);
}

ChildProcess::~ChildProcess() {
  socket_ = {};
  if (ends_within(Seconds(0))) return;
  kill(pid_, SIGTERM);
  if (ends_within(kExitTimeout)) return;
  kill(pid_, SIGKILL);
  // The wait is bounded, because a process that is stuck inside a driver survives SIGKILL.
  ends_within(kExitTimeout);
}

void ChildProcess::send(const std::string& message) const {
  send_packet(socket_.get(), kMessage + message);
}

std::string ChildProcess::receive(std::optional<Seconds> limit) {
  if (!readable_within(socket_.get(), limit) && limit) {
    if (!wait_status_) kill(pid_, SIGKILL);
    throw Failure("timeout",
                  format_text("the {} process did not answer in {} s", role_, limit->count()));
  }
  if (auto message = receive_message(socket_.get())) return *message;
  throw Failure("system", format_text("the {} process {}", role_, how_it_ended()));
}

bool ChildProcess::ends_within(Seconds limit) {
  const auto start = Clock::now();
  while (!wait_status_) {
    if (int status = 0; waitpid(pid_, &status, WNOHANG) == pid_) {
      wait_status_ = status;
    } else if (Clock::now() - start >= limit) {
      return false;
    } else {
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
  }
  return true;
}

std::string ChildProcess::how_it_ended() {
  ends_within(kExitTimeout);
  if (!wait_status_) return "hung up";
  const int status = *wait_status_;
  return WIFSIGNALED(status) ? format_text("died: {}", strsignal(WTERMSIG(status)))
                             : format_text("ended early, with status {}", WEXITSTATUS(status));
}

namespace parent {

void serve(const std::function<void()>& work) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  try {
    work();
  } catch (const std::exception&) {
    const Failure failure = current_failure();
    send_packet(STDIN_FILENO, format_text("{}{} {}", kFailure, failure.kind(), failure.what()));
  }
}

void send(const std::string& message) { send_packet(STDIN_FILENO, kMessage + message); }

std::string receive() {
  readable_within(STDIN_FILENO, std::nullopt);
  if (auto message = receive_message(STDIN_FILENO)) return *message;
  throw Failure("system", "the parent process hung up");
}

}  // namespace parent
}  // namespace cli
