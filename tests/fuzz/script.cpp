#include "fuzz/script.hpp"

#include <sys/eventfd.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <filesystem>

#include "fuzz/targets.hpp"
#include "os/shared_memory.hpp"

namespace cuvis_cuda::impl::fuzz {
namespace {

constexpr std::string_view kMark = "<|>";

std::string_view take_part(std::string_view& input) {
  const std::string_view part = input.substr(0, input.find(kMark));
  input.remove_prefix(std::min(part.size() + kMark.size(), input.size()));
  return part;
}

FileDescriptor enclose(int enclosure, std::string_view contents) {
  if (enclosure == kNoMemory) return FileDescriptor::from([] { return eventfd(0, EFD_CLOEXEC); });
  // A page is large enough for the sample allocation, and for either control block of a channel.
  auto file = create_shared_memory(enclosure == kPage ? kMiB : contents.size());
  std::ignore = pwrite(file.get(), contents.data(), contents.size(), 0);
  return file;
}

}  // namespace

Script Script::parse(std::string_view input) {
  Script script{.memory = std::string(take_part(input))};
  while (!input.empty()) {
    const std::string_view part = take_part(input);
    if (part.empty()) continue;
    script.speeches.push_back({static_cast<uint8_t>(part.front()), std::string(part.substr(1))});
  }
  return script;
}

std::string Script::to_string() const {
  std::string input = memory;
  for (const auto& [enclosures, bytes] : speeches) {
    input.append(kMark).append(1, static_cast<char>(enclosures)).append(bytes);
  }
  return input;
}

void Script::say(const Speech& speech, const Socket& socket) const {
  std::vector<FileDescriptor> files;
  std::vector<int> numbers;
  for (const int enclosure : {speech.enclosures % 4, speech.enclosures / 4 % 4}) {
    if (enclosure == kNothing) continue;
    numbers.push_back(files.emplace_back(enclose(enclosure, memory)).get());
  }
  socket.send(speech.bytes, numbers);
}

PrivateSockets::PrivateSockets()
    : folder_(std::filesystem::temp_directory_path() / "cuvis_cuda-fuzz-XXXXXX") {
  promise(mkdtemp(folder_.data()) != nullptr, "there is a folder for the sockets");
  setenv(kSocketFolderVariable, folder_.c_str(), 1);
}

PrivateSockets::~PrivateSockets() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

SocketPair SocketPair::make() {
  std::array<int, 2> ends{};
  const auto barrier = block_forks();
  promise(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends.data()) == 0,
          "no file descriptor leaks");
  return {Socket({ends[0], barrier}), Socket({ends[1], barrier})};
}

std::future<std::optional<Socket>> serve_script(const Listener& listener, const Script& script) {
  return std::async(std::launch::async, [&] {
    const int fd = listener.fd();
    wait_for_input({&fd, 1}, std::nullopt);
    auto socket = listener.accept();
    if (!socket) return socket;
    for (const Speech& speech : script.speeches) script.say(speech, *socket);
    shutdown(socket->fd(), SHUT_WR);
    return socket;
  });
}

}  // namespace cuvis_cuda::impl::fuzz
