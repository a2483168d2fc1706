#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <stdexcept>
#include <string>

// A struct as one word, for a line to another process.
namespace test {

template <class Struct>
std::string to_hex(const Struct& value) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string word;
  for (const uint8_t byte : std::bit_cast<std::array<uint8_t, sizeof value>>(value)) {
    word += {kDigits[byte / 16U], kDigits[byte % 16U]};
  }
  return word;
}

template <class Struct>
Struct from_hex(const std::string& word) {
  std::array<uint8_t, sizeof(Struct)> bytes{};
  if (word.size() != 2 * bytes.size()) throw std::runtime_error("not a struct: " + word);
  for (size_t index = 0; index < bytes.size(); ++index) {
    bytes[index] = static_cast<uint8_t>(std::stoul(word.substr(2 * index, 2), nullptr, 16));
  }
  return std::bit_cast<Struct>(bytes);
}

}  // namespace test
