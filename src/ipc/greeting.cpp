#include "ipc/greeting.hpp"

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "base/log.hpp"

namespace cuvis_cuda::impl {
namespace {

std::string unmapped_user_note(uint32_t user) {
  return is_unambiguous_user(user) ? ""
                                   : ", which admits every user from outside this user namespace";
}

}  // namespace

std::optional<Socket> accept_and_greet(const Listener& listener, const TrustedUsers& trusted,
                                       const ProtocolId& protocol) {
  auto socket = listener.accept();
  if (!socket) return std::nullopt;
  const uint32_t user = socket->peer_user();
  const bool admitted = trusted.contains(user);
  if (!admitted) {
    log_warning(format_text(
        "refused {} of user {}, since this is user {}; to admit it, list it in {}{}",
        protocol.client, user, this_user(), kTrustedUsersVariable, unmapped_user_note(user)));
  }
  socket->send(bytes_of(Greeting{protocol.magic, protocol.version, admitted ? 1U : 0U}));
  if (!admitted) socket.reset();
  return socket;
}

void check_server(const Socket& socket, const TrustedUsers& trusted, const ProtocolId& protocol) {
  const uint32_t user = socket.peer_user();
  if (!trusted.contains(user)) {
    fail(CUVIS_CUDA_ERROR_PERMISSION,
         "{} runs as user {}, whom this process of user {} does not trust; add {} to {}{}",
         protocol.server, user, this_user(), user, kTrustedUsersVariable, unmapped_user_note(user));
  }
}

void check_greeting(const Socket& socket, std::string_view bytes, const ProtocolId& protocol) {
  const auto greeting =
      bytes.size() < sizeof(Greeting) ? Greeting{} : read_as<Greeting>(bytes.data());
  if (greeting.magic != protocol.magic) fail_as_malformed(protocol);
  if (greeting.version != protocol.version) {
    fail(CUVIS_CUDA_ERROR_UNSUPPORTED,
         "{} speaks protocol version {}, and this library version {}; update the older",
         protocol.server, greeting.version, protocol.version);
  }
  if (greeting.admitted == 0) {
    fail(CUVIS_CUDA_ERROR_PERMISSION,
         "{} runs as user {} and does not trust user {}; start it with {} in {}", protocol.server,
         socket.peer_user(), this_user(), this_user(), kTrustedUsersVariable);
  }
}

void fail_as_malformed(const ProtocolId& protocol) {
  fail(CUVIS_CUDA_ERROR_DAMAGED, "{} sent a message that makes no sense", protocol.server);
}

}  // namespace cuvis_cuda::impl
