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

// For the other end to answer.
constexpr int kDefaultTimeoutMs = 10000;

// One end of a Unix connection that carries whole messages and never blocks.
class Socket {
 public:
  static constexpr size_t kMaxMessage = 32768;
  static constexpr size_t kMaxDescriptors = 2;

  enum class Result : uint8_t { kDone, kNotNow, kClosed };

  struct Message {
    std::string bytes;
    std::vector<FileDescriptor> descriptors;
    bool lost_descriptors = false;  // too many were sent, or this process has no room for them
  };

  explicit Socket(FileDescriptor descriptor) : descriptor_(std::move(descriptor)) {}

  Result send(std::string_view bytes, std::span<const int> descriptors = {}) const;
  // A message longer than kMaxMessage is cut to that length.
  Result receive(Message& message) const;
  // Keeps only a message's first byte.
  Result receive(char& byte) const;
  // Each is false if the deadline came first. Input on the other descriptor ends the wait too.
  bool wait_for_message(Deadline deadline, int other = -1) const;
  bool wait_for_room(Deadline deadline) const;
  bool is_closed_by_peer() const;
  void hang_up() const;
  uint32_t peer_user() const;
  int number() const { return descriptor_.get(); }

 private:
  FileDescriptor descriptor_;
};

// Tells for each descriptor whether it has input or has been closed. A negative one has neither.
std::vector<bool> wait_for_input(std::span<const int> descriptors,
                                 std::optional<Deadline> deadline);

}  // namespace cuvis_cuda::impl
