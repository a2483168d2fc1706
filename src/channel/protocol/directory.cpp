#include "channel/protocol/directory.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "cuvis_cuda/channel.h"
#include "ipc/rendezvous.hpp"

namespace cuvis_cuda::impl {
namespace {

// Differs from kSocketPrefix, so that the cleanup of dead exporters' sockets skips channels. A
// channel's name is reused, so the cleanup could remove a new publisher's socket.
constexpr std::string_view kPrefix = "cuvis_cuda.channel-";

bool is_allowed(char character) {
  return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z') ||
         (character >= '0' && character <= '9') || character == '_' || character == '.' ||
         character == '-';
}

bool is_valid_name(std::string_view name) {
  return !name.empty() && name.front() != '.' && name.front() != '-' &&
         std::ranges::all_of(name, is_allowed);
}

SocketAddress socket_named(const std::string& name) {
  return {environment_variable(kSocketFolderVariable), std::string(kPrefix) + name};
}

}  // namespace

SocketAddress socket_of_channel(const std::string& name) {
  if (name.size() > CUVIS_CUDA_CHANNEL_MAX_NAME) {
    fail(CUVIS_CUDA_ERROR_LIMIT, "a channel's name has up to {} characters, and this one has {}",
         static_cast<int>(CUVIS_CUDA_CHANNEL_MAX_NAME), grouped(name.size()));
  }
  if (!is_valid_name(name)) {
    fail(
        CUVIS_CUDA_ERROR_ARGUMENT,
        "\"{}\" is no name for a channel: start with an ASCII letter, a digit or _, and go on with "
        "those, . or -",
        name);
  }
  return socket_named(name);
}

std::vector<std::string> channel_names() {
  std::vector<std::string> names = names_listened_on(socket_named(""));
  for (std::string& name : names) name.erase(0, kPrefix.size());
  std::erase_if(names, [](const std::string& name) {
    return name.size() > CUVIS_CUDA_CHANNEL_MAX_NAME || !is_valid_name(name);
  });
  return names;
}

}  // namespace cuvis_cuda::impl
