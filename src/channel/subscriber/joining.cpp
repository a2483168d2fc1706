#include "channel/subscriber/joining.hpp"

#include <array>

#include "channel/protocol/directory.hpp"
#include "channel/protocol/waiting.hpp"
#include "ipc/importer.hpp"

namespace cuvis_cuda::impl {
namespace {

using namespace std::chrono_literals;

// Opening the slots cannot be interrupted, so the background thread uses a short timeout and
// retries.
constexpr auto kBackgroundOpenTimeout = 1s;
// How long an exiting publisher may take to close its sockets.
constexpr auto kMaxWaitForExit = 1s;

bool has_lines(const ChannelStatus& status) { return status.geometry.height == 0; }

// Returns nullopt if the publisher has disconnected.
std::optional<Socket::Message> receive(const Socket& socket, WaitLimit wait_limit) {
  socket.wait_for_message(wait_limit.deadline, wait_limit.interrupter);
  Socket::Message message;
  const Socket::Result result = socket.receive(message);
  if (result == Socket::Result::kWouldBlock) {
    fail(CUVIS_CUDA_ERROR_TIMEOUT,
         "the publisher did not answer in time; it may be stopped, or out of file descriptors");
  }
  if (result == Socket::Result::kClosed) return std::nullopt;
  return message;
}

// A connection on which the publisher's Offer has arrived, and no Join has been sent yet.
struct Handshake {
  Socket socket;
  Offer offer;
  FileDescriptor control_block;
};

std::optional<Socket> connect_to_publisher(const Endpoint& channel, WaitLimit wait_limit) {
  return connect_to(channel.address, wait_limit.interrupter < 0 ? wait_limit.deadline : Deadline{});
}

std::optional<Handshake> receive_offer(Socket socket, const Endpoint& channel,
                                       WaitLimit wait_limit) {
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
    fail_as_malformed(kChannelProtocol);
  }
  const auto offer = read_as<Offer>(message->bytes.data());
  if (offer.status.slots < kMinSlots ||
      offer.status.slots > (has_lines(offer.status) ? kMaxLineSlots : kMaxSlots)) {
    fail_as_malformed(kChannelProtocol);
  }
  return Handshake{std::move(socket), offer, std::move(message->descriptors.front())};
}

std::optional<Handshake> handshake(const Endpoint& channel, WaitLimit wait_limit) {
  auto socket = connect_to_publisher(channel, wait_limit);
  return socket ? receive_offer(std::move(*socket), channel, wait_limit) : std::nullopt;
}

// Whether the same publisher answers a new connection. A new publisher of the same name is told
// apart by its slots' descriptor.
bool answers_again(const Endpoint& channel, const Handshake& earlier, WaitLimit wait_limit) {
  auto socket = connect_to_publisher(channel, wait_limit);
  if (!socket) return false;
  wait_for_input(std::array{socket->fd(), earlier.socket.fd(), wait_limit.interrupter},
                 wait_limit.deadline);
  if (earlier.socket.is_closed_by_peer()) return false;
  const auto again = receive_offer(std::move(*socket), channel, wait_limit);
  return again && bytes_of(again->offer.slots) == bytes_of(earlier.offer.slots);
}

// Whether the publisher has ended, which would explain a failure to open its slots. An ending
// process loses its memory and its sockets at different times. A killed one answers no new
// connection, however long its teardown takes. One that exits normally may still answer, so this
// also waits briefly for it to disconnect.
bool has_gone(const Endpoint& channel, const Handshake& earlier, WaitLimit wait_limit) {
  if (!answers_again(channel, earlier, wait_limit)) return true;
  const Deadline deadline = std::min(wait_limit.deadline, Clock::now() + kMaxWaitForExit);
  return earlier.socket.wait_for_message(deadline, wait_limit.interrupter);
}

std::optional<Import> open_slots(const Endpoint& channel, const Handshake& handshake,
                                 cuvis_cuda_open_options_t open_options, WaitLimit& wait_limit) {
  // Require a ticket. A descriptor without one would make this process take a file descriptor from
  // whichever process it names.
  check_descriptor(handshake.offer.slots);
  if (!read_ticket(handshake.offer.slots)) fail_as_malformed(kChannelProtocol);
  const Clock::duration left =
      wait_limit.interrupter < 0 ? wait_limit.deadline - Clock::now() : kBackgroundOpenTimeout;
  open_options.timeout_ms = static_cast<uint32_t>(std::clamp<int64_t>(left / 1ms, 1, UINT32_MAX));
  // An open that reaches the driver may have to initialize CUDA. That delay is not the publisher's,
  // so it extends the deadline.
  const auto move_deadline = [&wait_limit, start = Clock::now()] {
    if (wait_limit.deadline != kNever) wait_limit.deadline += Clock::now() - start;
  };
  try {
    Import slots = open_descriptor(handshake.offer.slots, open_options);
    move_deadline();
    return slots;
  } catch (const Error& error) {
    if (error.kind() == CUVIS_CUDA_ERROR_DRIVER) move_deadline();
    const bool may_be_death = error.kind() == CUVIS_CUDA_ERROR_ENDED ||
                              error.kind() == CUVIS_CUDA_ERROR_UNREACHABLE ||
                              error.kind() == CUVIS_CUDA_ERROR_DRIVER;
    if (may_be_death && has_gone(channel, handshake, wait_limit)) return std::nullopt;
    throw;
  }
}

SlotLayout checked_layout(const ChannelStatus& status, const FrameFormat& format,
                          const Buffer::Parts& memory) {
  const SlotLayout layout{format.has_lines(), status.slots, format.stride(), memory.size};
  const bool has_its_slots = layout.has_lines ? layout.bytes / layout.stride >= layout.slots &&
                                                    layout.places() <= kMaxPlaces
                                              : layout.bytes == layout.slots * layout.stride;
  if (memory.offset != 0 || !has_its_slots) fail_as_malformed(kChannelProtocol);
  return layout;
}

Welcome read_welcome(const std::string& bytes) {
  if (bytes.size() < sizeof(Welcome)) fail_as_malformed(kChannelProtocol);
  const auto welcome = read_as<Welcome>(bytes.data());
  if (welcome.seat >= CUVIS_CUDA_CHANNEL_MAX_SUBSCRIBERS || welcome.taken > INT64_MAX)
    fail_as_malformed(kChannelProtocol);
  if (welcome.error_kind == 0) return welcome;
  for (const ErrorKind kind : {CUVIS_CUDA_ERROR_LIMIT, CUVIS_CUDA_ERROR_UNSUPPORTED}) {
    if (welcome.error_kind == kind) throw Error(kind, bytes.substr(sizeof welcome));
  }
  fail(CUVIS_CUDA_ERROR_SYSTEM, "the publisher failed: {}", bytes.substr(sizeof welcome));
}

}  // namespace

Endpoint::Endpoint(const std::string& channel)
    : name(channel), address(socket_of_channel(channel)) {}

std::optional<JoinedChannel> join_channel(const Endpoint& channel, const Join& request,
                                          cuvis_cuda_open_options_t open_options,
                                          WaitLimit wait_limit) try {
  auto found = handshake(channel, wait_limit);
  if (!found) return std::nullopt;
  const ChannelStatus& status = found->offer.status;
  if (!has_lines(status) && (request.window != 1 || request.step != 1)) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "it has frames, and only a line channel has windows and steps; subscribe without them");
  }
  auto import = open_slots(channel, *found, open_options, wait_limit);
  if (!import) return std::nullopt;

  JoinedChannel joined{.socket = std::make_unique<Socket>(std::move(found->socket)),
                       .memory = std::move(import->parts),
                       .format = FrameFormat::decode(import->description, has_lines(status)),
                       .request = request};
  joined.layout = checked_layout(status, joined.format, joined.memory);
  joined.control_block = std::make_unique<SharedMapping>(
      found->control_block, ControlBlockView::size_for(joined.layout), false);
  const FileDescriptor own_block = create_shared_memory(sizeof(SubscriberControlBlock));
  joined.own_block =
      std::make_unique<SharedMapping>(own_block, sizeof(SubscriberControlBlock), true);
  joined.liveness = std::make_unique<RobustFutex>(
      reinterpret_cast<SubscriberControlBlock*>(joined.own_block->data())->life);

  const int fd = own_block.get();
  joined.socket->send(bytes_of(request), {&fd, 1});
  const auto answer = receive(*joined.socket, wait_limit);
  if (!answer) return std::nullopt;
  joined.welcome = read_welcome(answer->bytes);
  if (request.window > joined.layout.slots) fail_as_malformed(kChannelProtocol);
  return joined;
} catch (const Error& error) {
  fail(error.kind(), "cannot attach to channel \"{}\": {}", channel.name, error.what());
}

ChannelStatus ask_for_status(const Endpoint& channel, Deadline deadline) try {
  const auto found = handshake(channel, {deadline});
  if (!found) {
    fail(CUVIS_CUDA_ERROR_NOT_FOUND,
         "it has no publisher; for one in another container, set {} in both processes to a folder "
         "that they share",
         kSocketFolderVariable);
  }
  Geometry frame_or_line = found->offer.status.geometry;
  if (has_lines(found->offer.status)) frame_or_line.height = 1;
  frame_or_line.check();
  return found->offer.status;
} catch (const Error& error) {
  fail(error.kind(), "channel \"{}\": {}", channel.name, error.what());
}

}  // namespace cuvis_cuda::impl
