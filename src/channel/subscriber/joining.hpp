#pragma once

#include <optional>
#include <string>

#include "channel/protocol/control_blocks.hpp"
#include "channel/protocol/frame_format.hpp"
#include "channel/protocol/messages.hpp"
#include "cuvis_cuda/ipc.h"
#include "memory/buffer.hpp"
#include "os/futex.hpp"
#include "os/shared_memory.hpp"

// The subscriber's side of the handshake on a channel's socket.
namespace cuvis_cuda::impl {

// Where to find a channel's publisher, and which users to trust. The constructor reads the
// environment, because doing so later on a background thread would race with setenv.
struct Endpoint {
  explicit Endpoint(const std::string& channel);

  std::string name;
  SocketAddress address;
  TrustedUsers trusted;
};

// The result of joining a channel: the connection, both control blocks and the mapped slots.
struct JoinedChannel {
  std::unique_ptr<Socket> socket;
  std::unique_ptr<SharedMapping> control_block;
  std::unique_ptr<SharedMapping> own_block;
  std::unique_ptr<RobustFutex> liveness;
  Buffer::Parts memory;
  FrameFormat format;
  SlotLayout layout;
  Join request;
  Welcome welcome;
};

// When a wait must end.
struct WaitLimit {
  Deadline deadline;
  int interrupter = -1;  // a file descriptor that ends the wait early when it becomes readable
};

// Returns nullopt if the channel has no publisher, or if the publisher ends during the handshake.
std::optional<JoinedChannel> join_channel(const Endpoint& channel, const Join& request,
                                          cuvis_cuda_open_options_t open_options,
                                          WaitLimit wait_limit);

ChannelStatus ask_for_status(const Endpoint& channel, Deadline deadline);

}  // namespace cuvis_cuda::impl
