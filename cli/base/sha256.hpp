#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace cli {

// SHA-256 as in FIPS 180-4.
class Sha256 {
 public:
  Sha256();

  void add(std::span<const std::byte> bytes);
  // Of all that was added, in hexadecimal.
  std::string digest() const;

 private:
  static constexpr size_t kBlockSize = 64;

  void compress_block();

  std::array<uint32_t, 8> state_{};
  std::array<std::byte, kBlockSize> block_{};
  uint64_t length_ = 0;
};

}  // namespace cli
