#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "os/file_descriptor.hpp"

namespace cuvis_cuda::impl {

using Deadline = std::chrono::steady_clock::time_point;

// How long to wait for another process to answer, unless the caller sets a timeout.
constexpr int kDefaultTimeoutMs = 10000;

// One end of a non-blocking SOCK_SEQPACKET Unix connection, which carries whole messages and file
// descriptors.
class Socket {
 public:
  static constexpr size_t kMaxMessage = 32768;
  static constexpr size_t kMaxDescriptors = 2;

  enum class Result : uint8_t { kDone, kWouldBlock, kClosed };

  struct Message {
    std::string bytes;
    std::vector<FileDescriptor> descriptors;
    bool lost_descriptors = false;  // too many were sent, or this process has no room for them
  };

  explicit Socket(FileDescriptor descriptor) : descriptor_(std::move(descriptor)) {}

  Result send(std::string_view bytes, std::span<const int> descriptors = {}) const;
  // A message longer than kMaxMessage is cut to that length.
  Result receive(Message& message) const;
  // Receives a message, and discards all but its first byte.
  Result receive(char& byte) const;
  // Both return false on timeout. wait_for_message() also returns true if `other` becomes readable.
  bool wait_for_message(Deadline deadline, int other = -1) const;
  bool wait_for_room(Deadline deadline) const;
  bool is_closed_by_peer() const;
  void hang_up() const;
  uint32_t peer_user() const;
  int fd() const { return descriptor_.get(); }

 private:
  FileDescriptor descriptor_;
};

// Polls the descriptors, and returns for each whether it is readable or closed. Negative
// descriptors are ignored.
std::vector<bool> wait_for_input(std::span<const int> descriptors,
                                 std::optional<Deadline> deadline);

}  // namespace cuvis_cuda::impl
