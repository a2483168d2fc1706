#pragma once

#include <optional>
#include <string>

#include "channel/protocol/messages.hpp"
#include "cuvis_cuda/ipc.h"
#include "memory/buffer.hpp"
#include "os/futex.hpp"
#include "os/shared_memory.hpp"

// A subscriber's side of the exchange on a channel's socket.
namespace cuvis_cuda::impl {

// Reads the environment when it is made, since on another thread that would race with setenv.
struct Endpoint {
  explicit Endpoint(const std::string& channel);

  std::string name;
  SocketAddress address;
  TrustedUsers trusted;
};

// All that a subscriber has once it is admitted.
struct Membership {
  std::unique_ptr<Socket> socket;
  std::unique_ptr<SharedMapping> control_block;
  std::unique_ptr<SharedMapping> own_page;
  std::unique_ptr<LifeSign> life_sign;
  Buffer::Parts memory;
  std::shared_ptr<const ImageDescription> frame;
  uint32_t slots = 0;
  Join terms;
  uint64_t taken = 0;
};

struct WaitLimit {
  Deadline deadline;
  int interrupter = -1;  // a descriptor whose input ends the wait as the deadline does
};

// Nothing if the channel has no publisher, or loses it meanwhile.
std::optional<Membership> join_channel(const Endpoint& channel, const Join& terms,
                                       cuvis_cuda_open_options_t mapping, WaitLimit wait_limit);

ChannelStatus ask_for_status(const Endpoint& channel, Deadline deadline);

}  // namespace cuvis_cuda::impl
