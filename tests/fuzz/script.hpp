#pragma once

#include <sys/socket.h>

#include <future>
#include <string>
#include <vector>

#include "base/bytes.hpp"
#include "fuzz/samples.hpp"
#include "ipc/protocol.hpp"

// A peer that says what the fuzzer's input holds.
namespace cuvis_cuda::impl::fuzz {

// What goes with a message. Its first byte holds two of these, in two bits each.
enum Enclosure : uint8_t { kNothing, kPage, kExactFile, kNoMemory };

struct Speech {
  uint8_t enclosures;
  std::string bytes;
};

Speech speech_of(const auto& message, uint8_t enclosures = kNothing, const std::string& rest = "") {
  return {enclosures, std::string(bytes_of(message)) + rest};
}

inline Speech greeting_in(const ProtocolId& protocol) {
  return speech_of(Greeting{protocol.magic, protocol.version, 1});
}

struct Script {
  // A mark sets the parts apart, since the fuzzer would break lengths with each insertion.
  static Script parse(std::string_view input);
  std::string to_string() const;

  void say(const Speech& speech, const Socket& socket) const;

  std::string memory;  // what an enclosed file holds; a page has zeros after it
  std::vector<Speech> speeches;
};

// Moves the sockets of this process and its children to a new folder, so that no input can lead to
// another program's.
class PrivateSockets : Immovable {
 public:
  PrivateSockets();
  ~PrivateSockets();

 private:
  std::string folder_;
};

struct SocketPair {
  static SocketPair make();

  Socket library;
  Socket peer;
};

// Says all of the script to the first who connects, and then nothing more. The result keeps the
// connection open, so that the other's messages do not fail.
std::future<std::optional<Socket>> serve_script(const Listener& listener, const Script& script);

// Listens where the sample descriptors lead, and gives one importer this answer.
class ScriptedExporter {
 public:
  explicit ScriptedExporter(Speech answer, std::string memory = "")
      : script_{std::move(memory), {greeting_in(kExportProtocol), std::move(answer)}} {}
  // Ends the wait for an importer that never came.
  ~ScriptedExporter() { shutdown(listener_.fd(), SHUT_RDWR); }

 private:
  PrivateSockets sockets_;
  Listener listener_{socket_of(kSampleTicket.process)};
  Script script_;
  std::future<std::optional<Socket>> served_ = serve_script(listener_, script_);
};

}  // namespace cuvis_cuda::impl::fuzz
