#include "base/sha256.hpp"

#include <endian.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "base/text.hpp"

namespace cli {
namespace {

// The standard's constants are the first 32 bits after the point of roots of the first primes.
template <size_t Count>
std::array<uint32_t, Count> fractions_of_prime_roots(int degree) {
  std::array<uint32_t, Count> fractions{};
  size_t found = 0;
  for (int number = 2; found < Count; ++number) {
    int divisor = 2;
    while (number % divisor != 0) ++divisor;
    if (divisor < number) continue;
    const double root = std::pow(number, 1.0 / degree);
    fractions[found++] = static_cast<uint32_t>(std::ldexp(root - std::floor(root), 32));
  }
  return fractions;
}

}  // namespace

Sha256::Sha256() : state_(fractions_of_prime_roots<8>(2)) {}

void Sha256::add(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const size_t filled = length_ % kBlockSize;
    const size_t count = std::min(bytes.size(), kBlockSize - filled);
    std::memcpy(&block_[filled], bytes.data(), count);
    bytes = bytes.subspan(count);
    length_ += count;
    if (filled + count == kBlockSize) compress_block();
  }
}

std::string Sha256::digest() const {
  const std::array<std::byte, kBlockSize> padding{std::byte{0x80}};
  const uint64_t bits = htobe64(length_ * 8);
  Sha256 padded = *this;
  padded.add(std::span(padding).first(kBlockSize - ((length_ + sizeof bits) % kBlockSize)));
  padded.add(std::as_bytes(std::span(&bits, 1)));

  std::string digits;
  for (const uint32_t word : padded.state_) digits += text("{:08x}", word);
  return digits;
}

void Sha256::compress_block() {
  using std::rotr;
  static const auto kRoundConstants = fractions_of_prime_roots<64>(3);

  std::array<uint32_t, 64> schedule{};
  std::memcpy(schedule.data(), block_.data(), kBlockSize);
  auto [a, b, c, d, e, f, g, h] = state_;
#pragma GCC unroll 64
  for (size_t round = 0; round < 64; ++round) {
    uint32_t& word = schedule[round];
    if (round < 16) {
      word = be32toh(word);
    } else {
      const uint32_t far = schedule[round - 15];
      const uint32_t near = schedule[round - 2];
      word = schedule[round - 16] + (rotr(far, 7) ^ rotr(far, 18) ^ (far >> 3)) +
             schedule[round - 7] + (rotr(near, 17) ^ rotr(near, 19) ^ (near >> 10));
    }
    const uint32_t first = h + (rotr(e, 6) ^ rotr(e, 11) ^ rotr(e, 25)) + ((e & f) ^ (~e & g)) +
                           kRoundConstants[round] + word;
    const uint32_t second =
        (rotr(a, 2) ^ rotr(a, 13) ^ rotr(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
    h = g;
    g = f;
    f = e;
    e = d + first;
    d = c;
    c = b;
    b = a;
    a = first + second;
  }
  const std::array mixed{a, b, c, d, e, f, g, h};
  for (size_t index = 0; index < state_.size(); ++index) state_[index] += mixed[index];
}

}  // namespace cli
