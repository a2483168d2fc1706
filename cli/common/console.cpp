#include "common/console.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <mutex>

#include "common/json.hpp"

namespace cli {

Json failure_json(const Failure& failure) {
  return {{"kind", failure.kind()}, {"message", failure.what()}};
}

namespace console {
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
  write_to(stderr, format_text("\r{:{}}\r{}", "", status_length, line));
  status_length = line.size();
}

// nlohmann/json puts a space after a colon only if it also breaks lines, so the lines are joined
// again. No string holds a raw line feed.
std::string format_json(const Json& json) {
  std::string joined;
  for (const auto& line : split(json.dump(0, ' ', false, Json::error_handler_t::replace), '\n')) {
    joined += line.ends_with(',') ? line + ' ' : line;
  }
  return joined;
}

void print(const Json& json, const Lines& lines) {
  std::string bytes;
  for (const auto& line : json_wanted ? Lines{format_json(json)} : lines) {
    bytes += escape_controls(line) + '\n';
  }
  show_status("");
  if (!write_to(stdout, bytes)) fail_system("cannot write to standard output");
}

// Opens /dev/null in place of each closed standard stream. Otherwise the next file opened, which
// may be the cube's memory, would receive the output. It is read-only, so writes still fail.
void occupy_closed_streams() {
  int number = open("/dev/null", O_RDONLY);
  while (number >= 0 && number <= STDERR_FILENO) number = open("/dev/null", O_RDONLY);
  close(number);
}

}  // namespace

void start(bool as_json) {
  json_wanted = as_json;
  occupy_closed_streams();
  // Makes a failed write an error instead of a fatal signal, so that unfinished files are removed.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

void report(const Json& json, const Lines& lines) {
  has_reported = true;
  print(json, lines);
}

void report_string(const char* key, const std::string& value, const Lines& lines) {
  report({{key, value}}, lines);
}

void report_reading(const Json& json, const std::string& line) {
  if (!json_wanted && isatty(STDOUT_FILENO) != 0 && isatty(STDERR_FILENO) != 0) {
    show_status(escape_controls(line));
  } else {
    print(json, {line});
  }
}

void report_failure(const Failure& failure) {
  if (json_wanted && !has_reported) {
    show_status("");
    write_to(stdout, escape_controls(format_json({{"error", failure_json(failure)}})) + '\n');
  }
  note(format_text("cuvis-cuda: {}", failure.what()));
}

void note(std::string_view line) {
  const std::scoped_lock lock(status_mutex);
  replace_status("");
  write_to(stderr, escape_controls(line) + '\n');
}

void show_status(const std::string& line) {
  winsize terminal{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &terminal) != 0) return;
  const std::scoped_lock lock(status_mutex);
  // Cut to the terminal's width, because a carriage return cannot erase a wrapped line.
  replace_status(terminal.ws_col == 0 ? line : line.substr(0, terminal.ws_col - 1U));
}

std::string row(std::string_view label, std::string_view value) {
  return format_text("{:<12} {}", label, value);
}

}  // namespace console
}  // namespace cli
