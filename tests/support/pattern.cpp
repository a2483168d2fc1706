#include "support/pattern.hpp"

#include <algorithm>
#include <cstring>

namespace test {
namespace {

// SplitMix64. The standard's engines are templates, and the linker may take their code from a unit
// that is not optimized.
uint64_t mixed(uint64_t word) {
  word = (word ^ (word >> 30)) * 0xBF58476D1CE4E5B9;
  word = (word ^ (word >> 27)) * 0x94D049BB133111EB;
  return word ^ (word >> 31);
}

}  // namespace

std::string pattern(uint64_t size, uint64_t seed) {
  std::string bytes(size, '\0');
  char* const start = bytes.data();
  uint64_t state = mixed(seed);
  for (uint64_t offset = 0; offset < size; offset += sizeof(uint64_t)) {
    const uint64_t word = mixed(state += 0x9E3779B97F4A7C15);
    std::memcpy(start + offset, &word, std::min<uint64_t>(sizeof word, size - offset));
  }
  return bytes;
}

}  // namespace test
