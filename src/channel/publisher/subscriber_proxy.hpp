#pragma once

#include <span>
#include <string_view>

#include "channel/protocol/control_blocks.hpp"
#include "channel/protocol/messages.hpp"
#include "os/shared_memory.hpp"

namespace cuvis_cuda::impl {

// What the subscribers need to stay as it is.
struct Claims {
  std::span<uint8_t> is_held;  // by slot
  uint64_t oldest_due;
};

// A subscriber as its publisher sees it. Nothing on its page is trusted.
class SubscriberProxy : Immovable {
 public:
  // Throws unless the message is a valid Join.
  SubscriberProxy(const Socket& socket, const Socket::Message& message);

  bool wants_every_frame() const { return terms_.policy == CUVIS_CUDA_POLICY_EVERY; }
  bool sleeps() const { return terms_.sleeps != 0; }
  uint32_t quota() const { return terms_.quota; }
  void start_after(uint64_t taken) { taken_ = taken; }

  // Reads the page, and adds its claims. One that has died or written nonsense makes no more.
  void scan_subscribers(Claims& claims, uint64_t published);
  // These tell what the last scan_subscribers found.
  bool is_attached() const { return state_ == State::kAttached; }
  uint32_t slots_needed() const { return slots_needed_; }
  std::string_view offence() const { return offence_; }

  void ring_doorbell() const;

 private:
  enum class State : uint8_t { kAttached, kLeft, kGone };

  const SubscriberControlBlock& page() const {
    return *reinterpret_cast<const SubscriberControlBlock*>(mapping_.data());
  }
  // Gives what is wrong with it, if anything.
  std::string_view read_page(Claims& claims, uint64_t published);
  void drop(std::string_view offence);
  void tell(char byte) const;

  const Socket& socket_;
  Join terms_;
  SharedMapping mapping_;
  State state_ = State::kAttached;
  uint64_t taken_ = 0;
  uint32_t slots_needed_;
  std::string_view offence_;
};

}  // namespace cuvis_cuda::impl
