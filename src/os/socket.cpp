#include "os/socket.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <climits>
#include <memory>

#include "base/bytes.hpp"
#include "os/system_error.hpp"

namespace cuvis_cuda::impl {
namespace {

// The buffer for a message's ancillary data, which carries its file descriptors.
struct alignas(cmsghdr) Control {
  std::array<char, CMSG_SPACE(Socket::kMaxDescriptors * sizeof(int))> bytes{};
};

int milliseconds_until(std::optional<Deadline> deadline) {
  if (!deadline) return -1;
  const auto left =
      std::chrono::ceil<std::chrono::milliseconds>(*deadline - std::chrono::steady_clock::now());
  return static_cast<int>(std::clamp<int64_t>(left.count(), 0, INT_MAX));
}

bool wait_for(std::span<pollfd> states, std::optional<Deadline> deadline) {
  const int ready = retry_on_eintr(
      [&] { return poll(states.data(), states.size(), milliseconds_until(deadline)); });
  if (ready < 0) fail_system("cannot wait on a socket");
  return ready > 0;
}

Socket::Result result_of_failure(const char* action) {
  if (errno == EAGAIN) return Socket::Result::kWouldBlock;
  if (errno == EPIPE || errno == ECONNRESET) return Socket::Result::kClosed;
  fail_system("cannot {} a socket", action);
}

}  // namespace

Socket::Result Socket::send(std::string_view bytes, std::span<const int> descriptors) const {
  iovec part{const_cast<char*>(bytes.data()), bytes.size()};
  msghdr header{.msg_iov = &part, .msg_iovlen = 1};
  Control control;
  if (!descriptors.empty()) {
    header.msg_control = control.bytes.data();
    header.msg_controllen = CMSG_SPACE(descriptors.size_bytes());
    cmsghdr* rights = CMSG_FIRSTHDR(&header);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    rights->cmsg_len = CMSG_LEN(descriptors.size_bytes());
    std::memcpy(CMSG_DATA(rights), descriptors.data(), descriptors.size_bytes());
  }
  if (retry_on_eintr([&] { return sendmsg(fd(), &header, MSG_NOSIGNAL); }) < 0) {
    return result_of_failure("write to");
  }
  return Result::kDone;
}

Socket::Result Socket::receive(Message& message) const {
  message = {};
  const auto bytes = std::make_unique_for_overwrite<std::array<char, kMaxMessage>>();
  iovec part{bytes->data(), bytes->size()};
  Control control;
  msghdr header{.msg_iov = &part,
                .msg_iovlen = 1,
                .msg_control = control.bytes.data(),
                .msg_controllen = control.bytes.size()};
  const auto barrier = block_forks();
  const ssize_t length = retry_on_eintr([&] { return recvmsg(fd(), &header, MSG_CMSG_CLOEXEC); });
  if (length < 0) return result_of_failure("read from");
  if (const cmsghdr* rights = CMSG_FIRSTHDR(&header);
      rights != nullptr && rights->cmsg_type == SCM_RIGHTS) {
    for (size_t offset = 0; CMSG_LEN(offset) < rights->cmsg_len; offset += sizeof(int)) {
      message.descriptors.emplace_back(read_as<int>(CMSG_DATA(rights) + offset), barrier);
    }
  }
  message.lost_descriptors = (header.msg_flags & MSG_CTRUNC) != 0;
  message.bytes.assign(bytes->data(), static_cast<size_t>(length));
  return length == 0 ? Result::kClosed : Result::kDone;
}

Socket::Result Socket::receive(char& byte) const {
  const ssize_t length = retry_on_eintr([&] { return recv(fd(), &byte, 1, 0); });
  if (length < 0) return result_of_failure("read from");
  return length == 0 ? Result::kClosed : Result::kDone;
}

bool Socket::wait_for_message(Deadline deadline, int other) const {
  std::array<pollfd, 2> states{{{.fd = fd(), .events = POLLIN}, {.fd = other, .events = POLLIN}}};
  return wait_for(states, deadline);
}

bool Socket::wait_for_room(Deadline deadline) const {
  pollfd state{.fd = fd(), .events = POLLOUT};
  return wait_for({&state, 1}, deadline);
}

bool Socket::is_closed_by_peer() const {
  pollfd state{.fd = fd()};
  return wait_for({&state, 1}, Deadline{});
}

void Socket::hang_up() const { shutdown(fd(), SHUT_RDWR); }

uint32_t Socket::peer_user() const {
  ucred peer{};
  socklen_t length = sizeof peer;
  if (getsockopt(fd(), SOL_SOCKET, SO_PEERCRED, &peer, &length) != 0) {
    fail_system("cannot tell who is at the other end of a socket");
  }
  return peer.uid;
}

std::vector<bool> wait_for_input(std::span<const int> descriptors,
                                 std::optional<Deadline> deadline) {
  std::vector<pollfd> states;
  for (const int descriptor : descriptors) states.push_back({.fd = descriptor, .events = POLLIN});
  wait_for(states, deadline);
  std::vector<bool> ready(states.size());
  for (size_t index = 0; index < states.size(); ++index) ready[index] = states[index].revents != 0;
  return ready;
}

}  // namespace cuvis_cuda::impl
