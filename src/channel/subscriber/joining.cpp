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
std::optional<Socket::Message> receive(const Socket& socket, WaitLimit wait_limit) {
  socket.wait_for_message(wait_limit.deadline, wait_limit.interrupter);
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
  FileDescriptor control_block;
};

std::optional<Socket> knock(const Endpoint& channel, WaitLimit wait_limit) {
  return connect_to(channel.address, wait_limit.interrupter < 0 ? wait_limit.deadline : Deadline{});
}

std::optional<Visit> hear_offer(Socket socket, const Endpoint& channel, WaitLimit wait_limit) {
  check_server(socket, channel.trusted, kChannelProtocol);
  auto message = receive(socket, wait_limit);
  if (!message) return std::nullopt;
  check_greeting(socket, message->bytes, kChannelProtocol);
  message = receive(socket, wait_limit);
  if (!message) return std::nullopt;
  if (message->descriptors.empty() && message->lost_descriptors) {
    fail(CUVIS_CUDA_ERROR_SYSTEM,
         "this process has no file descriptor left; raise the limit with ulimit -n");
  }
  if (message->bytes.size() != sizeof(Offer) || message->descriptors.size() != 1) {
    fail_as_nonsense(kChannelProtocol);
  }
  const auto offer = read_as<Offer>(message->bytes.data());
  if (offer.status.slots < kMinSlots || offer.status.slots > kMaxSlots) {
    fail_as_nonsense(kChannelProtocol);
  }
  return Visit{std::move(socket), offer, std::move(message->descriptors.front())};
}

std::optional<Visit> visit(const Endpoint& channel, WaitLimit wait_limit) {
  auto socket = knock(channel, wait_limit);
  return socket ? hear_offer(std::move(*socket), channel, wait_limit) : std::nullopt;
}

// A successor that answers in its place offers other slots.
bool answers_again(const Endpoint& channel, const Visit& earlier, WaitLimit wait_limit) {
  auto socket = knock(channel, wait_limit);
  if (!socket) return false;
  wait_for_input(std::array{socket->number(), earlier.socket.number(), wait_limit.interrupter},
                 wait_limit.deadline);
  if (earlier.socket.is_closed_by_peer()) return false;
  const auto again = hear_offer(std::move(*socket), channel, wait_limit);
  return again && bytes_of(again->offer.slots) == bytes_of(earlier.offer.slots);
}

// A process loses its memory and its sockets one after another. Once killed it answers no new
// visit, however long that takes; while it exits it still may.
bool has_gone(const Endpoint& channel, const Visit& earlier, WaitLimit wait_limit) {
  if (!answers_again(channel, earlier, wait_limit)) return true;
  const Deadline deadline = std::min(wait_limit.deadline, Clock::now() + kLongestExit);
  return earlier.socket.wait_for_message(deadline, wait_limit.interrupter);
}

std::optional<Import> open_slots(const Endpoint& channel, const Visit& visit,
                                 cuvis_cuda_open_options_t mapping, WaitLimit& wait_limit) {
  // One without a ticket would have this process take a file from any other that it names.
  check_descriptor(visit.offer.slots);
  if (!read_ticket(visit.offer.slots)) fail_as_nonsense(kChannelProtocol);
  const Clock::duration left =
      wait_limit.interrupter < 0 ? wait_limit.deadline - Clock::now() : kLongestOpenInBackground;
  mapping.timeout_ms = static_cast<uint32_t>(std::clamp<int64_t>(left / 1ms, 1, UINT32_MAX));
  // An open that gets as far as the driver may start CUDA, which is not the publisher's delay.
  const auto move_deadline = [&wait_limit, start = Clock::now()] {
    if (wait_limit.deadline != kNever) wait_limit.deadline += Clock::now() - start;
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
    if (may_be_death && has_gone(channel, visit, wait_limit)) return std::nullopt;
    throw;
  }
}

uint64_t read_welcome(const std::string& bytes) {
  if (bytes.size() < sizeof(Welcome)) fail_as_nonsense(kChannelProtocol);
  const auto welcome = read_as<Welcome>(bytes.data());
  if (welcome.refusal == 0) return welcome.taken;
  for (const ErrorKind kind : {CUVIS_CUDA_ERROR_LIMIT, CUVIS_CUDA_ERROR_UNSUPPORTED}) {
    if (welcome.refusal == kind) throw Error(kind, bytes.substr(sizeof welcome));
  }
  fail(CUVIS_CUDA_ERROR_SYSTEM, "the publisher failed: {}", bytes.substr(sizeof welcome));
}

}  // namespace

Endpoint::Endpoint(const std::string& channel)
    : name(channel), address(socket_of_channel(channel)) {}

std::optional<Membership> join_channel(const Endpoint& channel, const Join& terms,
                                       cuvis_cuda_open_options_t mapping,
                                       WaitLimit wait_limit) try {
  auto found = visit(channel, wait_limit);
  if (!found) return std::nullopt;
  auto import = open_slots(channel, *found, mapping, wait_limit);
  if (!import) return std::nullopt;

  Membership membership{.socket = std::make_unique<Socket>(std::move(found->socket)),
                        .memory = std::move(import->parts),
                        .frame = decode_description(import->description),
                        .slots = found->offer.status.slots,
                        .terms = terms};
  if (!membership.frame || membership.memory.offset != 0 ||
      membership.memory.size != Slots::bytes_for(*membership.frame, membership.slots)) {
    fail_as_nonsense(kChannelProtocol);
  }
  membership.control_block = std::make_unique<SharedMapping>(
      found->control_block, ControlBlockView::size_for(membership.slots), false);
  const FileDescriptor page = create_shared_memory(sizeof(SubscriberControlBlock));
  membership.own_page = std::make_unique<SharedMapping>(page, sizeof(SubscriberControlBlock), true);
  membership.life_sign = std::make_unique<LifeSign>(
      reinterpret_cast<SubscriberControlBlock*>(membership.own_page->data())->life);

  const int number = page.get();
  membership.socket->send(bytes_of(terms), {&number, 1});
  const auto answer = receive(*membership.socket, wait_limit);
  if (!answer) return std::nullopt;
  membership.taken = read_welcome(answer->bytes);
  return membership;
} catch (const Error& error) {
  fail(error.kind(), "cannot attach to channel \"{}\": {}", channel.name, error.what());
}

ChannelStatus ask_for_status(const Endpoint& channel, Deadline deadline) try {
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
