#include "os/listener.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstddef>
#include <filesystem>
#include <set>
#include <sstream>
#include <thread>

#include "base/immovable.hpp"
#include "os/folder.hpp"
#include "os/proc_files.hpp"
#include "os/system_error.hpp"

namespace cuvis_cuda::impl {
namespace {

// The sticky bit keeps systemd-tmpfiles from removing a socket that has been quiet for days.
constexpr mode_t kSocketMode = S_ISVTX | 0666;

FileDescriptor new_socket() {
  auto descriptor = FileDescriptor::from(
      [] { return socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0); });
  if (!descriptor) fail_system("cannot create a socket");
  return descriptor;
}

// Returns 0, or the errno of the failure.
int bind_or_connect(int (*call)(int, const sockaddr*, socklen_t), const FileDescriptor& socket,
                    const SocketAddress& address) {
  sockaddr_un native{.sun_family = AF_UNIX};
  std::string path = address.to_string();
  FileDescriptor folder;
  if (!address.folder) {
    path.front() = '\0';
  } else if (path.size() >= sizeof native.sun_path) {
    // sun_path holds 107 bytes, and the path of a container's volume can be longer. Go through the
    // folder's descriptor in /proc instead.
    folder = FileDescriptor::open(*address.folder, O_PATH | O_DIRECTORY);
    if (!folder) return errno;
    const std::string through_folder = format_text("fd/{}/{}", folder.get(), address.name);
    path = path_in_proc(through_folder);
    // With the longest names, only the shorter /proc/self fits.
    if (path.size() >= sizeof native.sun_path) path = "/proc/self/" + through_folder;
  }
  if (path.size() >= sizeof native.sun_path) return ENAMETOOLONG;
  const size_t length = path.copy(native.sun_path, path.size());
  const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + length);
  return call(socket.get(), reinterpret_cast<const sockaddr*>(&native), size) == 0 ? 0 : errno;
}

// A socket file is bound under this hidden name and renamed once it listens. Between bind and
// listen it refuses connections, so another process could remove it as stale.
SocketAddress temporary_address(const SocketAddress& address) {
  return {address.folder, (address.folder ? "." : "") + address.name};
}

bool is_listened_on(const SocketAddress& address) {
  const int error = bind_or_connect(connect, new_socket(), address);
  return error == 0 || error == EAGAIN;
}

std::optional<std::pair<uint64_t, uint64_t>> identity_at(const std::string& path) {
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0) return std::nullopt;
  return std::pair{status.st_dev, status.st_ino};
}

// A lock that keeps two processes from both replacing one stale socket. It uses a temporary lock
// file for that name, since any other program might hold a lock on the folder indefinitely.
class NameLock : Immovable {
 public:
  explicit NameLock(const SocketAddress& address)
      : path_(SocketAddress{address.folder, ".lock-" + address.name}.to_string()) {
    constexpr int kFlags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
    constexpr mode_t kReadableByAll = 0444;
    file_ = FileDescriptor::from([&] {
      const int made = open(path_.c_str(), kFlags | O_CREAT | O_EXCL, kReadableByAll);
      if (made >= 0) fchmod(made, kReadableByAll);
      if (made >= 0 || errno != EEXIST) return made;
      const int found = open(path_.c_str(), kFlags);
      if (found < 0 && errno == ENOENT) errno = EADDRINUSE;  // its holder has just finished
      return found;
    });
    if (!file_) fail_system("cannot listen on {}", address.to_string());
    struct stat locked{};
    if ((flock(file_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) ||
        fstat(file_.get(), &locked) != 0 ||
        identity_at(path_) != std::pair<uint64_t, uint64_t>{locked.st_dev, locked.st_ino}) {
      throw system_error(EADDRINUSE, address.to_string());
    }
  }
  ~NameLock() { unlink(path_.c_str()); }

 private:
  std::string path_;
  FileDescriptor file_;
};

// /proc/net/unix has a line for each socket that ends with its name. Abstract names start with @.
std::set<std::string> abstract_names(const std::string& start) {
  const auto lines = read_proc_file("net/unix");
  if (!lines) fail_system("cannot read {}", path_in_proc("net/unix"));
  std::istringstream table(*lines);
  std::set<std::string> names;
  for (std::string line; std::getline(table, line);) {
    const size_t found = line.find(" @" + start);
    if (found != std::string::npos) names.insert(line.substr(found + 2));
  }
  return names;
}

}  // namespace

Listener::Listener(SocketAddress address)
    : address_(std::move(address)), descriptor_(new_socket()) {
  const SocketAddress temporary = temporary_address(address_);
  if (address_.folder) address_.folder = std::filesystem::absolute(*address_.folder);
  int error = bind_or_connect(bind, descriptor_, temporary);
  if (error == 0 && listen(fd(), SOMAXCONN) != 0) error = errno;
  if (error == 0 && address_.folder) file_ = identity_at(temporary.to_string());
  if (error == 0 && address_.folder &&
      (chmod(temporary.to_string().c_str(), kSocketMode) != 0 ||
       rename(temporary.to_string().c_str(), address_.to_string().c_str()) != 0)) {
    error = errno;
  }
  if (error == 0) return;
  if (address_.folder) unlink(temporary.to_string().c_str());
  throw system_error(error, format_text("cannot listen on {}", address_.to_string()));
}

std::optional<Socket> Listener::accept() const {
  auto descriptor = FileDescriptor::from(
      [&] { return accept4(fd(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK); });
  if (descriptor) return Socket(std::move(descriptor));
  if (errno == EAGAIN || errno == ECONNABORTED || errno == EINTR) return std::nullopt;
  fail_system("cannot accept a connection on {}", address_.to_string());
}

bool Listener::has_lost_file() const {
  return address_.folder && identity_at(address_.to_string()) != file_;
}

void Listener::remove_file() const {
  if (address_.folder && !has_lost_file()) unlink(address_.to_string().c_str());
}

std::optional<Socket> connect_to(const SocketAddress& address, Deadline deadline) {
  auto descriptor = new_socket();
  for (;;) {
    const int error = bind_or_connect(connect, descriptor, address);
    if (error == 0) return Socket(std::move(descriptor));
    if (error == ECONNREFUSED || error == ENOENT || error == ENOTDIR) return std::nullopt;
    if (error != EAGAIN)
      throw system_error(error, format_text("cannot connect to {}", address.to_string()));
    if (std::chrono::steady_clock::now() >= deadline) {
      fail(CUVIS_CUDA_ERROR_TIMEOUT, "{} accepts no more connections; its process may be stopped",
           address.to_string());
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

Listener claim_address(const SocketAddress& address) {
  if (!address.folder) return Listener(address);
  const NameLock lock(address);
  if (is_listened_on(address)) throw system_error(EADDRINUSE, address.to_string());
  unlink(temporary_address(address).to_string().c_str());
  return Listener(address);
}

std::vector<std::string> names_listened_on(const SocketAddress& start) {
  std::set<std::string> known;
  if (start.folder) {
    for (const std::string& path : paths_starting_with(start.to_string()))
      known.emplace(file_name(path));
  } else {
    known = abstract_names(start.name);
  }
  std::vector<std::string> names(known.begin(), known.end());
  std::erase_if(names, [&](const auto& name) { return !is_listened_on({start.folder, name}); });
  return names;
}

void remove_dead_sockets(const std::string& folder, std::string_view prefix) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(prefix) && entry.is_socket(ignored) &&
        bind_or_connect(connect, new_socket(), {folder, name}) == ECONNREFUSED) {
      unlink(entry.path().c_str());
    }
  }
}

}  // namespace cuvis_cuda::impl
