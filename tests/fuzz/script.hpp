#pragma once

#include <future>
#include <string>
#include <vector>

#include "os/listener.hpp"

// A peer that says what the fuzzer's input holds.
namespace cuvis_cuda::impl::fuzz {

// What goes with a message. Its first byte holds two of these, in two bits each.
enum Enclosure : uint8_t { kNothing, kPage, kExactFile, kNoMemory };

struct Speech {
  uint8_t enclosures;
  std::string bytes;
};

struct Script {
  // A mark sets the parts apart, since the fuzzer would break lengths with each insertion.
  static Script parse(std::string_view input);
  std::string spelled() const;

  void say(const Speech& speech, const Socket& socket) const;

  std::string memory;  // what an enclosed file holds; a page has zeros after it
  std::vector<Speech> speeches;
};

struct SocketPair {
  static SocketPair make();

  Socket library;
  Socket peer;
};

// Says all of the script to the first who connects, and then nothing more. The result keeps the
// connection open, so that the other's messages do not fail.
std::future<std::optional<Socket>> serve_script(const Listener& listener, const Script& script);

}  // namespace cuvis_cuda::impl::fuzz
