#pragma once

#include <string>

#include "cuvis_cuda/ipc.hpp"

// A token is an export's payload in hexadecimal, which needs no quoting in a shell and is easy to
// decode in most languages.
namespace cli {

std::string format_token(const cuvis_cuda::Export& shared);
// Maps the export. Skips white space, which copying from a terminal or a message may add.
cuvis_cuda::Buffer open_token(std::string token, bool read_only = true);

}  // namespace cli
