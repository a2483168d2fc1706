#pragma once

#include <openssl/evp.h>

#include <array>
#include <memory>

#include "common/failure.hpp"

namespace cli {

// A SHA-256 checksum of bytes that arrive in chunks, computed by OpenSSL.
class Sha256 {
 public:
  Sha256() {
    // The system's configuration may name modules that the OpenSSL inside a wheel cannot load.
    require(context_ && OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr) == 1 &&
            EVP_DigestInit(context_.get(), EVP_sha256()) == 1);
  }

  void add(std::span<const std::byte> bytes) {
    require(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()) == 1);
  }

  // Returns the checksum in hexadecimal. Nothing can be added afterwards.
  std::string finish() {
    std::array<uint8_t, 32> digest{};
    require(EVP_DigestFinal(context_.get(), digest.data(), nullptr) == 1);
    return to_hex(std::as_bytes(std::span(digest)));
  }

 private:
  static void require(bool succeeded) {
    if (!succeeded) throw Failure("system", "OpenSSL cannot compute a SHA-256 checksum");
  }

  std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
};

}  // namespace cli
