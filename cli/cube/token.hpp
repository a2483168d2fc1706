#pragma once

#include <string>

#include "cuvis_cuda/ipc.hpp"

// A token is a payload in hexadecimal: one word to any shell, and one call to decode in most
// languages.
namespace cli {

using cuvis_cuda::Payload;

std::string token_of(const Payload& payload);
// Skips white space, which copying from a terminal or a message adds.
Payload payload_of(std::string token);

}  // namespace cli
