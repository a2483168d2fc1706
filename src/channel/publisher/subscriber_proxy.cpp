#include "channel/publisher/subscriber_proxy.hpp"

#include <algorithm>

#include "os/futex.hpp"

namespace cuvis_cuda::impl {
namespace {

Join read_join(const Socket::Message& message) {
  const std::string& bytes = message.bytes;
  if (bytes.size() >= sizeof(uint32_t) && read_as<uint32_t>(bytes.data()) != kChannelVersion) {
    fail(
        CUVIS_CUDA_ERROR_UNSUPPORTED,
        "the subscriber speaks protocol version {}, and the publisher version {}; update the older",
        read_as<uint32_t>(bytes.data()), kChannelVersion);
  }
  if (message.descriptors.empty() && message.lost_descriptors) {
    fail(CUVIS_CUDA_ERROR_SYSTEM,
         "the publisher has no file descriptor left; raise its limit with ulimit -n");
  }
  const auto join = bytes.size() == sizeof(Join) ? read_as<Join>(bytes.data()) : Join{};
  if (join.policy > CUVIS_CUDA_POLICY_EVERY || join.quota < kMinQuota || join.quota > kMaxQuota ||
      message.descriptors.size() != 1) {
    fail(CUVIS_CUDA_ERROR_DAMAGED, "the subscriber sent {} bytes that are no request to join",
         bytes.size());
  }
  return join;
}

}  // namespace

SubscriberProxy::SubscriberProxy(const Socket& socket, const Socket::Message& message)
    : socket_(socket),
      request_(read_join(message)),
      mapping_(message.descriptors.front(), sizeof(SubscriberControlBlock), false),
      slots_needed_(request_.quota) {}

void SubscriberProxy::scan(SlotClaims& claims, uint64_t published) {
  if (state_ == State::kGone) return;
  if (RobustFutex::owner_died(control_block().life)) {
    drop({});
  } else if (const std::string_view violation = read_control_block(claims, published);
             !violation.empty()) {
    drop(violation);
  }
}

std::string_view SubscriberProxy::read_control_block(SlotClaims& claims, uint64_t published) {
  const uint32_t left = control_block().left;
  if (left > 1) return "its page has an unknown state";
  if (left == 1) state_ = State::kLeft;

  // Read `taken` before the holds. A subscriber stores its hold before it advances `taken`, so one
  // of the two always protects the frame.
  const uint64_t taken = control_block().taken;
  if (taken > published) return "it claims to have a frame that is not yet published";
  taken_ = std::max(taken_, taken);

  uint32_t held = 0;
  for (const auto& hold : std::span(control_block().holds).first(request_.quota)) {
    const uint16_t number = hold;
    if (number == 0) continue;
    if (number > claims.is_held.size()) return "it holds a slot that does not exist";
    if (++held > slots_needed_) return "it takes frames after it has left";
    claims.is_held[number - 1] = 1;
  }
  if (state_ == State::kLeft) {
    slots_needed_ = held;
  } else if (wants_every_frame()) {
    claims.oldest_needed = std::min(claims.oldest_needed, taken_ + 1);
  }
  return {};
}

void SubscriberProxy::ring_doorbell() const {
  if (is_attached() && control_block().wants_doorbell != 0) send_byte(kDoorbell);
}

// Shutting down the socket also wakes the Acceptor's thread, which removes the connection.
void SubscriberProxy::drop(std::string_view violation) {
  state_ = State::kGone;
  slots_needed_ = 0;
  violation_ = violation;
  send_byte(kDropNotice);
  socket_.hang_up();
}

// If the socket is full the byte is lost, but the unread bytes already wake the subscriber.
void SubscriberProxy::send_byte(char byte) const {
  try {
    socket_.send({&byte, 1});
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): one peer must not fail a publish
  }
}

}  // namespace cuvis_cuda::impl
