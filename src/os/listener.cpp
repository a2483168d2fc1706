#include "os/listener.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstddef>
#include <filesystem>
#include <thread>

#include "os/system_error.hpp"

namespace cuvis_cuda::impl {
namespace {

FileDescriptor new_socket() {
  auto descriptor = FileDescriptor::from(
      [] { return socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0); });
  if (!descriptor) fail_system("cannot create a socket");
  return descriptor;
}

// Calls bind or connect, and gives 0 or the error's number.
int attach(int (*call)(int, const sockaddr*, socklen_t), const FileDescriptor& socket,
           const SocketAddress& address) {
  sockaddr_un native{.sun_family = AF_UNIX};
  std::string path = address.spelled();
  FileDescriptor folder;
  if (!address.folder) {
    path.front() = '\0';
  } else if (path.size() >= sizeof native.sun_path) {
    // An address holds 107 bytes, which the path of a container's volume can exceed.
    folder = FileDescriptor::from(
        [&] { return open(address.folder->c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC); });
    if (!folder) return errno;
    path = text("/proc/self/fd/{}/{}", folder.get(), address.name);
  }
  const size_t length = path.copy(native.sun_path, sizeof native.sun_path - 1);
  const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + length);
  return call(socket.get(), reinterpret_cast<const sockaddr*>(&native), size) == 0 ? 0 : errno;
}

}  // namespace

Listener::Listener(SocketAddress address)
    : address_(std::move(address)), descriptor_(new_socket()) {
  // A file takes its name only once it listens, or it could be removed as dead.
  SocketAddress first = address_;
  if (address_.folder) {
    address_.folder = std::filesystem::absolute(*address_.folder);
    first.name.insert(0, ".");
  }
  int error = attach(bind, descriptor_, first);
  if (error == 0 && listen(number(), SOMAXCONN) != 0) error = errno;
  if (error == 0 && address_.folder &&
      (chmod(first.spelled().c_str(), 0666) != 0 ||
       rename(first.spelled().c_str(), address_.spelled().c_str()) != 0)) {
    error = errno;
  }
  if (error == 0) return;
  if (address_.folder) unlink(first.spelled().c_str());
  throw system_error(error, text("cannot listen on {}", address_.spelled()));
}

std::optional<Socket> Listener::accept() const {
  auto descriptor = FileDescriptor::from(
      [&] { return accept4(number(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK); });
  if (descriptor) return Socket(std::move(descriptor));
  if (errno == EAGAIN || errno == ECONNABORTED || errno == EINTR) return std::nullopt;
  fail_system("cannot accept a connection on {}", address_.spelled());
}

void Listener::remove_file() const {
  if (address_.folder) unlink(address_.spelled().c_str());
}

std::optional<Socket> connect_to(const SocketAddress& address, Deadline deadline) {
  auto descriptor = new_socket();
  for (;;) {
    const int error = attach(connect, descriptor, address);
    if (error == 0) return Socket(std::move(descriptor));
    if (error == ECONNREFUSED || error == ENOENT || error == ENOTDIR) return std::nullopt;
    if (error != EAGAIN) throw system_error(error, text("cannot connect to {}", address.spelled()));
    if (std::chrono::steady_clock::now() >= deadline) {
      fail(CUVIS_CUDA_ERROR_TIMEOUT, "{} accepts no more connections; its process may be stopped",
           address.spelled());
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

void remove_dead_sockets(const std::string& folder, std::string_view prefix) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(prefix) && entry.is_socket(ignored) &&
        attach(connect, new_socket(), {folder, name}) == ECONNREFUSED) {
      unlink(entry.path().c_str());
    }
  }
}

}  // namespace cuvis_cuda::impl
