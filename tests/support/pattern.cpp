#include "support/pattern.hpp"

#include <algorithm>
#include <cstring>
#include <random>

namespace test {

std::string pattern(uint64_t size, uint64_t seed) {
  std::mt19937_64 random(seed);
  std::string bytes(size, '\0');
  for (uint64_t offset = 0; offset < size; offset += sizeof(uint64_t)) {
    const uint64_t word = random();
    std::memcpy(&bytes[offset], &word, std::min<uint64_t>(sizeof word, size - offset));
  }
  return bytes;
}

}  // namespace test
