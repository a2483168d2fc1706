#include "base/console.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <mutex>

namespace cli::console {
namespace {

bool json_wanted = false;
bool has_reported = false;

std::mutex status_mutex;
size_t status_length = 0;

bool write_to(std::FILE* stream, const std::string& bytes) {
  return std::fputs(bytes.c_str(), stream) >= 0 && std::fflush(stream) == 0;
}

void replace_status(const std::string& line) {
  if (line.empty() && status_length == 0) return;
  write_to(stderr, text("\r{:{}}\r{}", "", status_length, line));
  status_length = line.size();
}

void print(const Json& json, const Lines& lines) {
  std::string bytes;
  for (const auto& line : json_wanted ? Lines{json.str()} : lines) bytes += printable(line) + '\n';
  show_status("");
  if (!write_to(stdout, bytes)) fail_system("cannot write to standard output");
}

// The number of a closed stream would go to the next file opened, which may be the cube's memory.
// Writing to the stand-in fails as it would have.
void occupy_closed_streams() {
  int number = open("/dev/null", O_RDONLY);
  while (number >= 0 && number <= STDERR_FILENO) number = open("/dev/null", O_RDONLY);
  close(number);
}

}  // namespace

void start(bool as_json) {
  json_wanted = as_json;
  occupy_closed_streams();
  // A write that fails then gives an error, and whatever is half-written is removed.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

void report(const Json& json, const Lines& lines) {
  has_reported = true;
  print(json, lines);
}

void report_reading(const Json& json, const std::string& line) {
  if (!json_wanted && isatty(STDOUT_FILENO) != 0 && isatty(STDERR_FILENO) != 0) {
    show_status(printable(line));
  } else {
    print(json, {line});
  }
}

void report_failure(const Failure& failure) {
  if (json_wanted && !has_reported) {
    show_status("");
    write_to(stdout, Json::object({{"error", json_about(failure)}}).str() + '\n');
  }
  note(text("cuvis-cuda: {}", failure.what()));
}

void note(std::string_view line) {
  const std::scoped_lock lock(status_mutex);
  replace_status("");
  write_to(stderr, printable(line) + '\n');
}

void show_status(const std::string& line) {
  winsize terminal{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &terminal) != 0) return;
  const std::scoped_lock lock(status_mutex);
  // A line that wraps cannot be taken back.
  replace_status(terminal.ws_col == 0 ? line : line.substr(0, terminal.ws_col - 1U));
}

std::string row(std::string_view label, std::string_view value) {
  return text("{:<12} {}", label, value);
}

}  // namespace cli::console
