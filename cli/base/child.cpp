#include "base/child.hpp"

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

#include "base/failure.hpp"
#include "base/interrupt.hpp"

namespace cli {
namespace {

constexpr Seconds kTimeToEnd(3);
constexpr size_t kLongestMessage = 16384;
// A packet starts with one of these. A failure goes on with its kind, a space and its message.
constexpr char kMessage = '+';
constexpr char kFailure = '-';

// A peer that has gone shows at the next receive.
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

// Nothing after a hang-up.
std::optional<std::string> receive_message(int socket) {
  std::string packet(kLongestMessage, '\0');
  ssize_t length = recv(socket, packet.data(), packet.size(), 0);
  // A peer that left with input unread is reported once, ahead of its last words.
  if (length < 0 && errno == ECONNRESET) length = recv(socket, packet.data(), packet.size(), 0);
  if (length <= 0) return std::nullopt;
  std::string body = packet.substr(1, static_cast<size_t>(length) - 1);
  if (packet.front() == kMessage) return body;
  const size_t space = body.find(' ');
  throw Failure(body.substr(0, space), body.substr(space + 1));
}

}  // namespace

Child::Child(std::string role, std::vector<std::string> arguments) : role_(std::move(role)) {
  std::string program = std::filesystem::read_symlink("/proc/self/exe");
  std::vector<char*> words{program.data()};
  for (auto& argument : arguments) words.push_back(argument.data());
  words.push_back(nullptr);

  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    fail_system("cannot connect to the {} process", role_);
  }
  // An inherited SIG_IGN would discard the child's status.
  std::signal(SIGCHLD, SIG_DFL);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  // Whatever a driver prints must stay out of the parent's result.
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  const int error = posix_spawn(&pid_, program.c_str(), &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  socket_ = ends[0];
  if (error != 0) {
    close(socket_);
    errno = error;
    fail_system("cannot start {}", program);
  }
}

Child::~Child() {
  close(socket_);
  if (ends_within(Seconds(0))) return;
  kill(pid_, SIGTERM);
  if (ends_within(kTimeToEnd)) return;
  kill(pid_, SIGKILL);
  // A process that is stuck inside a driver outlasts even that.
  ends_within(kTimeToEnd);
}

void Child::send(const std::string& message) const { send_packet(socket_, kMessage + message); }

std::string Child::receive(std::optional<Seconds> limit) {
  if (!readable_within(socket_, limit) && limit) {
    if (!wait_status_) kill(pid_, SIGKILL);
    throw Failure("timeout", text("the {} process did not answer in {} s", role_, limit->count()));
  }
  if (auto message = receive_message(socket_)) return *message;
  throw Failure("system", text("the {} process {}", role_, how_it_ended()));
}

bool Child::ends_within(Seconds limit) {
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

std::string Child::how_it_ended() {
  ends_within(kTimeToEnd);
  if (!wait_status_) return "hung up";
  const int status = *wait_status_;
  return WIFSIGNALED(status) ? text("died: {}", strsignal(WTERMSIG(status)))
                             : text("ended early, with status {}", WEXITSTATUS(status));
}

namespace parent {

void serve(const std::function<void()>& work) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  try {
    work();
  } catch (const std::exception&) {
    const Failure failure = current_failure();
    send_packet(STDIN_FILENO, text("{}{} {}", kFailure, failure.kind(), failure.what()));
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
