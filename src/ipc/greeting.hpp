#pragma once

#include <optional>
#include <string_view>

#include "ipc/rendezvous.hpp"

// How every connection begins: each end checks the other's user, and the server names its version.
namespace cuvis_cuda::impl {

// A protocol, and what its messages of failure call the two ends.
struct ProtocolId {
  uint32_t magic;
  uint32_t version;
  std::string_view server;  // "the exporter"
  std::string_view client;  // "an importer"
};

// The server's first message, whose layout no version changes.
struct Greeting {
  uint32_t magic = 0;
  uint32_t version = 0;
  uint32_t admitted = 0;
};

// Nothing if no one is waiting, or a user who is not trusted.
std::optional<Socket> accept_and_greet(const Listener& listener, const TrustedUsers& trusted,
                                       const ProtocolId& protocol);

void check_server(const Socket& socket, const TrustedUsers& trusted, const ProtocolId& protocol);
void check_greeting(const Socket& socket, std::string_view bytes, const ProtocolId& protocol);

[[noreturn]] void fail_as_nonsense(const ProtocolId& protocol);

}  // namespace cuvis_cuda::impl
