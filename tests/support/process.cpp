#include "support/process.hpp"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <stdexcept>
#include <utility>

#include "support/files.hpp"
#include "support/target.hpp"

namespace test {
namespace {

// The driver starts one context at a time, and one with fewer work queues starts sooner. These
// programs hold no stream back, so their streams can share a queue.
bool needs_one_work_queue(const Words& command) {
  return std::ranges::any_of(command, [](const std::string& word) {
    return word.ends_with("/cuvis-cuda") || word.ends_with("/test_remote") ||
           word.find("/example-") != std::string::npos;
  });
}

}  // namespace

Process::Process(const Words& command, const Words& environment)
    : errors_(memfd_create("stderr", MFD_CLOEXEC)) {
  Words words{"env"};
  if (on_gpu() && needs_one_work_queue(command))
    words.emplace_back("CUDA_DEVICE_MAX_CONNECTIONS=1");
  words.insert(words.end(), environment.begin(), environment.end());
  words.insert(words.end(), command.begin(), command.end());
  std::vector<char*> arguments;
  for (auto& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0) pid_ = fork();
  if (pid_ < 0) {
    throw std::runtime_error("cannot start " + command.front());
  }
  if (pid_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(ends[1], STDIN_FILENO);
    dup2(ends[1], STDOUT_FILENO);
    dup2(errors_, STDERR_FILENO);
    execvp(arguments[0], arguments.data());
    _exit(127);
  }
  close(ends[1]);
  channel_ = ends[0];
}

Process::~Process() {
  if (pid_ > 0) {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }
  close(channel_);
  close(errors_);
}

void Process::write_line(const std::string& line) const {
  const std::string bytes = line + "\n";
  send(channel_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

bool Process::read_more() {
  std::array<char, 65536> bytes{};
  const ssize_t count = read(channel_, bytes.data(), bytes.size());
  if (count > 0) unread_.append(bytes.data(), static_cast<size_t>(count));
  return count > 0;
}

std::string Process::read_line() {
  while (unread_.find('\n') == std::string::npos) {
    if (read_more()) continue;
    const Outcome outcome = finish();
    throw std::runtime_error("a process ended with " + std::to_string(outcome.status) + ": " +
                             outcome.err);
  }
  std::string line = unread_.substr(0, unread_.find('\n'));
  unread_.erase(0, line.size() + 1);
  return line;
}

void Process::signal(int number) const {
  if (pid_ > 0) kill(pid_, number);
}

Outcome Process::finish() {
  if (pid_ <= 0) throw std::logic_error("the process has already finished");
  shutdown(channel_, SHUT_WR);
  while (read_more()) {
  }
  int status = 0;
  waitpid(std::exchange(pid_, -1), &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          std::exchange(unread_, {}), read_file("/proc/self/fd/" + std::to_string(errors_))};
}

Outcome run(const Words& command, const Words& environment) {
  return Process(command, environment).finish();
}

bool is_installed(const std::string& program) {
  return run({"sh", "-c", "command -v \"$0\"", program}).status == 0;
}

}  // namespace test
