#pragma once

#include <type_traits>

#include "geometry/description.hpp"
#include "ipc/descriptor.hpp"
#include "ipc/greeting.hpp"

// The messages on a channel's socket; docs/channel-protocol.md describes the exchange.
namespace cuvis_cuda::impl {

// Of the messages and of the pages.
constexpr uint32_t kChannelVersion = 1;
constexpr ProtocolId kChannelProtocol{0x48434356 /* "VCCH" */, kChannelVersion, "the publisher",
                                      "a subscriber"};

struct ChannelStatus {
  Geometry geometry;
  int32_t device = 0;
  int32_t backend = 0;
  uint32_t slots = 0;
  uint32_t slots_needed = 0;
  uint32_t subscribers = 0;
  uint32_t pid = 0;
  uint64_t published = 0;
};

// Follows the greeting, with the publisher's page. The descriptor opens the buffer of all slots.
struct Offer {
  ChannelStatus status;
  Descriptor slots{};
};

// The subscriber's only message, with its page. It is sent once the slots are mapped.
struct Join {
  uint32_t version = kChannelVersion;
  uint32_t policy = 0;
  uint32_t quota = 0;
  uint32_t sleeps = 0;
};

// A refusal's message follows it.
struct Welcome {
  uint64_t refusal = 0;  // 0, or the kind of the error
  uint64_t taken = 0;    // the subscriber's frames come after this one
};

// What the publisher sends from then on, a byte at a time.
constexpr char kDoorbell = 'f';
constexpr char kDismissal = 'x';

static_assert(std::has_unique_object_representations_v<Offer> && sizeof(Offer) == 248);

}  // namespace cuvis_cuda::impl
