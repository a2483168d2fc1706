#pragma once

#include <string>
#include <vector>

#include "os/listener.hpp"

// The names of channels, and where their publishers listen.
namespace cuvis_cuda::impl {

// Throws if the name is not a valid channel name.
SocketAddress socket_of_channel(const std::string& name);

std::vector<std::string> channel_names();

}  // namespace cuvis_cuda::impl
