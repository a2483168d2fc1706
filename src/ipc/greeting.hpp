#pragma once

#include <optional>
#include <string_view>

#include "ipc/rendezvous.hpp"

// The handshake that starts every connection: each end checks the other's user, and the server
// sends its protocol version.
namespace cuvis_cuda::impl {

// Identifies a protocol, and names its two ends for error messages.
struct ProtocolId {
  uint32_t magic;
  uint32_t version;
  std::string_view server;  // "the exporter"
  std::string_view client;  // "an importer"
};

// The server's first message. Its layout is the same in all versions.
struct Greeting {
  uint32_t magic = 0;
  uint32_t version = 0;
  uint32_t admitted = 0;
};

// Returns nullopt if no connection is pending, or if the peer's user is not trusted.
std::optional<Socket> accept_and_greet(const Listener& listener, const TrustedUsers& trusted,
                                       const ProtocolId& protocol);

// Throws unless the server runs as a trusted user.
void check_server(const Socket& socket, const TrustedUsers& trusted, const ProtocolId& protocol);
void check_greeting(const Socket& socket, std::string_view bytes, const ProtocolId& protocol);

[[noreturn]] void fail_as_malformed(const ProtocolId& protocol);

}  // namespace cuvis_cuda::impl
