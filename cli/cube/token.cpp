#include "cube/token.hpp"

#include <cctype>
#include <charconv>
#include <filesystem>

#include "base/failure.hpp"

namespace cli {

std::string token_of(const Payload& payload) { return hexadecimal(payload); }

Payload payload_of(std::string token) {
  if (std::error_code ignored; std::filesystem::is_regular_file(token, ignored)) {
    throw Failure("damaged",
                  text("{0} is a file, not a token; if it holds one, pass \"$(cat {0})\"; "
                       "if it is a cube, `cuvis-cuda share` gives its token",
                       token));
  }
  std::erase_if(token, [](unsigned char letter) { return std::isspace(letter) != 0; });
  if (const size_t stray = token.find_first_not_of("0123456789abcdefABCDEF");
      stray != std::string::npos) {
    throw Failure("damaged", text("this is not a token from `cuvis-cuda share`: character {} is "
                                  "not a hexadecimal digit",
                                  stray + 1));
  }
  Payload payload{};
  if (token.size() != 2 * payload.size()) {
    throw Failure("damaged", text("the token has {} digits instead of {}; copy it whole",
                                  token.size(), 2 * payload.size()));
  }
  for (size_t index = 0; index < payload.size(); ++index) {
    std::from_chars(&token[2 * index], &token[(2 * index) + 2], payload[index], 16);
  }
  return payload;
}

}  // namespace cli
