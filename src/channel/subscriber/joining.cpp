#include "channel/subscriber/joining.hpp"

#include <array>

#include "channel/protocol/control_blocks.hpp"
#include "channel/protocol/directory.hpp"
#include "channel/protocol/slots.hpp"
#include "channel/protocol/waiting.hpp"
#include "ipc/description_wire.hpp"
#include "ipc/importer.hpp"

namespace cuvis_cuda::impl {
namespace {

using namespace std::chrono_literals;

// Opening the slots cannot be interrupted, so in the background it is tried a little at a time.
constexpr auto kLongestOpenInBackground = 1s;
constexpr auto kLongestExit = 1s;

// Nothing if the publisher has hung up.
std::optional<Socket::Message> receive(const Socket& socket, Patience patience) {
  socket.wait_for_message(patience.deadline, patience.interrupter);
  Socket::Message message;
  const Socket::Result result = socket.receive(message);
  if (result == Socket::Result::kNotNow) {
    fail(CUVIS_CUDA_ERROR_TIMEOUT,
         "the publisher did not answer in time; it may be stopped, or out of file descriptors");
  }
  if (result == Socket::Result::kClosed) return std::nullopt;
  return message;
}

struct Visit {
  Socket socket;
  Offer offer;
  FileDescriptor board;
};

std::optional<Socket> knock(const Whereabouts& channel, Patience patience) {
  return connect_to(channel.address, patience.interrupter < 0 ? patience.deadline : Deadline{});
}

std::optional<Visit> hear_offer(Socket socket, const Whereabouts& channel, Patience patience) {
  check_server(socket, channel.trusted, kChannelDialect);
  auto message = receive(socket, patience);
  if (!message) return std::nullopt;
  check_greeting(socket, message->bytes, kChannelDialect);
  message = receive(socket, patience);
  if (!message) return std::nullopt;
  if (message->descriptors.empty() && message->lost_descriptors) {
    fail(CUVIS_CUDA_ERROR_SYSTEM,
         "this process has no file descriptor left; raise the limit with ulimit -n");
  }
  if (message->bytes.size() != sizeof(Offer) || message->descriptors.size() != 1) {
    fail_as_nonsense(kChannelDialect);
  }
  const auto offer = read_as<Offer>(message->bytes.data());
  if (offer.status.slots < kFewestSlots || offer.status.slots > kMostSlots) {
    fail_as_nonsense(kChannelDialect);
  }
  return Visit{std::move(socket), offer, std::move(message->descriptors.front())};
}

std::optional<Visit> visit(const Whereabouts& channel, Patience patience) {
  auto socket = knock(channel, patience);
  return socket ? hear_offer(std::move(*socket), channel, patience) : std::nullopt;
}

// A successor that answers in its place offers other slots.
bool answers_again(const Whereabouts& channel, const Visit& earlier, Patience patience) {
  auto socket = knock(channel, patience);
  if (!socket) return false;
  wait_for_input(std::array{socket->number(), earlier.socket.number(), patience.interrupter},
                 patience.deadline);
  if (earlier.socket.is_closed_by_peer()) return false;
  const auto again = hear_offer(std::move(*socket), channel, patience);
  return again && bytes_of(again->offer.slots) == bytes_of(earlier.offer.slots);
}

// A process loses its memory and its sockets one after another. Once killed it answers no new
// visit, however long that takes; while it exits it still may.
bool has_gone(const Whereabouts& channel, const Visit& earlier, Patience patience) {
  if (!answers_again(channel, earlier, patience)) return true;
  const Deadline deadline = std::min(patience.deadline, Clock::now() + kLongestExit);
  return earlier.socket.wait_for_message(deadline, patience.interrupter);
}

std::optional<Import> open_slots(const Whereabouts& channel, const Visit& visit,
                                 cuvis_cuda_open_options_t mapping, Patience& patience) {
  // One without a ticket would have this process take a file from any other that it names.
  check_descriptor(visit.offer.slots);
  if (!read_ticket(visit.offer.slots)) fail_as_nonsense(kChannelDialect);
  const Clock::duration left =
      patience.interrupter < 0 ? patience.deadline - Clock::now() : kLongestOpenInBackground;
  mapping.timeout_ms = static_cast<uint32_t>(std::clamp<int64_t>(left / 1ms, 1, UINT32_MAX));
  // An open that gets as far as the driver may start CUDA, which is not the publisher's delay.
  const auto move_deadline = [&patience, start = Clock::now()] {
    if (patience.deadline != kNever) patience.deadline += Clock::now() - start;
  };
  try {
    Import slots = open_descriptor(visit.offer.slots, mapping);
    move_deadline();
    return slots;
  } catch (const Error& error) {
    if (error.kind() == CUVIS_CUDA_ERROR_DRIVER) move_deadline();
    const bool may_be_death = error.kind() == CUVIS_CUDA_ERROR_ENDED ||
                              error.kind() == CUVIS_CUDA_ERROR_UNREACHABLE ||
                              error.kind() == CUVIS_CUDA_ERROR_DRIVER;
    if (may_be_death && has_gone(channel, visit, patience)) return std::nullopt;
    throw;
  }
}

uint64_t read_welcome(const std::string& bytes) {
  if (bytes.size() < sizeof(Welcome)) fail_as_nonsense(kChannelDialect);
  const auto welcome = read_as<Welcome>(bytes.data());
  if (welcome.refusal == 0) return welcome.taken;
  for (const ErrorKind kind : {CUVIS_CUDA_ERROR_LIMIT, CUVIS_CUDA_ERROR_UNSUPPORTED}) {
    if (welcome.refusal == kind) throw Error(kind, bytes.substr(sizeof welcome));
  }
  fail(CUVIS_CUDA_ERROR_SYSTEM, "the publisher failed: {}", bytes.substr(sizeof welcome));
}

}  // namespace

Whereabouts::Whereabouts(const std::string& channel)
    : name(channel), address(socket_of_channel(channel)) {}

std::optional<Membership> join_channel(const Whereabouts& channel, const Join& terms,
                                       cuvis_cuda_open_options_t mapping, Patience patience) try {
  auto found = visit(channel, patience);
  if (!found) return std::nullopt;
  auto import = open_slots(channel, *found, mapping, patience);
  if (!import) return std::nullopt;

  Membership membership{.socket = std::make_unique<Socket>(std::move(found->socket)),
                        .memory = std::move(import->parts),
                        .frame = decode_description(import->description),
                        .slots = found->offer.status.slots,
                        .terms = terms};
  if (!membership.frame || membership.memory.offset != 0 ||
      membership.memory.size != Slots::bytes_for(*membership.frame, membership.slots)) {
    fail_as_nonsense(kChannelDialect);
  }
  membership.board =
      std::make_unique<SharedMapping>(found->board, BoardView::size_for(membership.slots), false);
  const FileDescriptor page = create_shared_memory(sizeof(MemberPage));
  membership.own_page = std::make_unique<SharedMapping>(page, sizeof(MemberPage), true);
  membership.life_sign =
      std::make_unique<LifeSign>(reinterpret_cast<MemberPage*>(membership.own_page->data())->life);

  const int number = page.get();
  membership.socket->send(bytes_of(terms), {&number, 1});
  const auto answer = receive(*membership.socket, patience);
  if (!answer) return std::nullopt;
  membership.taken = read_welcome(answer->bytes);
  return membership;
} catch (const Error& error) {
  fail(error.kind(), "cannot attach to channel \"{}\": {}", channel.name, error.what());
}

ChannelStatus ask_for_status(const Whereabouts& channel, Deadline deadline) try {
  const auto found = visit(channel, {deadline});
  if (!found) {
    fail(CUVIS_CUDA_ERROR_NOT_FOUND,
         "it has no publisher; for one in another container, set {} in both processes to a folder "
         "that they share",
         kSocketFolderVariable);
  }
  found->offer.status.geometry.check();
  return found->offer.status;
} catch (const Error& error) {
  fail(error.kind(), "channel \"{}\": {}", channel.name, error.what());
}

}  // namespace cuvis_cuda::impl
