#include "cube/token.hpp"

#include <cctype>
#include <filesystem>

#include "common/failure.hpp"

namespace cli {

std::string format_token(const cuvis_cuda::Export& shared) {
  const cuvis_cuda::Payload payload = shared.payload();
  return to_hex(std::as_bytes(std::span(payload)));
}

cuvis_cuda::Buffer open_token(std::string token, bool read_only) {
  if (std::error_code ignored; std::filesystem::is_regular_file(token, ignored)) {
    throw Failure("damaged",
                  format_text("{0} is a file, not a token; if it holds one, pass \"$(cat {0})\"; "
                              "if it is a cube, `cuvis-cuda share` gives its token",
                              token));
  }
  std::erase_if(token, [](unsigned char letter) { return std::isspace(letter) != 0; });
  if (const size_t stray = token.find_first_not_of("0123456789abcdefABCDEF");
      stray != std::string::npos) {
    throw Failure("damaged",
                  format_text("this is not a token from `cuvis-cuda share`: character {} is "
                              "not a hexadecimal digit",
                              stray + 1));
  }
  const auto payload = from_hex(token);
  if (!payload || payload->size() != CUVIS_CUDA_IPC_PAYLOAD_SIZE) {
    throw Failure("damaged", format_text("the token has {} digits instead of {}; copy it whole",
                                         token.size(), 2 * CUVIS_CUDA_IPC_PAYLOAD_SIZE));
  }
  return cuvis_cuda::open_payload(payload->data(), payload->size(), {.read_only = read_only});
}

}  // namespace cli
