#pragma once

#include <span>
#include <string_view>

#include "channel/protocol/control_blocks.hpp"
#include "channel/protocol/messages.hpp"
#include "os/shared_memory.hpp"

namespace cuvis_cuda::impl {

// What the subscribers need the publisher to keep: the slots that they hold, and all frames from
// the oldest that one of them has yet to receive.
struct SlotClaims {
  std::span<uint8_t> is_held;  // by slot
  uint64_t oldest_needed;
};

// The publisher's view of one subscriber. The subscriber's control block is untrusted input, and is
// validated on every read.
class SubscriberProxy : Immovable {
 public:
  // Throws unless the message is a valid Join.
  SubscriberProxy(const Socket& socket, const Socket::Message& message);

  bool wants_every_frame() const { return request_.policy == CUVIS_CUDA_POLICY_EVERY; }
  bool sleeps() const { return request_.sleeps != 0; }
  uint32_t quota() const { return request_.quota; }
  void start_after(uint64_t taken) { taken_ = taken; }

  // Reads the subscriber's control block and adds its claims. A subscriber that has died or written
  // invalid values is dropped, and claims nothing from then on.
  void scan(SlotClaims& claims, uint64_t published);
  // These return the results of the last scan().
  bool is_attached() const { return state_ == State::kAttached; }
  uint32_t slots_needed() const { return slots_needed_; }
  std::string_view violation() const { return violation_; }

  void ring_doorbell() const;

 private:
  enum class State : uint8_t { kAttached, kLeft, kGone };

  const SubscriberControlBlock& control_block() const {
    return *reinterpret_cast<const SubscriberControlBlock*>(mapping_.data());
  }
  // Returns a description of the protocol violation, or "" if there is none.
  std::string_view read_control_block(SlotClaims& claims, uint64_t published);
  void drop(std::string_view violation);
  void send_byte(char byte) const;

  const Socket& socket_;
  Join request_;
  SharedMapping mapping_;
  State state_ = State::kAttached;
  uint64_t taken_ = 0;
  uint32_t slots_needed_;
  std::string_view violation_;
};

}  // namespace cuvis_cuda::impl
