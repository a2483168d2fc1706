#pragma once

#include <string>
#include <vector>

#include "os/listener.hpp"

// The names of channels, and where their publishers listen.
namespace cuvis_cuda::impl {

// Throws for a name that no channel can have.
SocketAddress socket_of_channel(const std::string& name);

std::vector<std::string> channel_names();

}  // namespace cuvis_cuda::impl
