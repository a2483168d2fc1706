#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "cli/program.hpp"
#include "cuvis_cuda.hpp"

namespace test {

namespace cc = cuvis_cuda;

constexpr std::chrono::seconds kLongWait(20);

// A name that no other test has.
std::string channel_name();
// The bytes of a frame of 7 x 5 x 3 uint16.
std::string frame_bytes(uint64_t number);
cc::Description frame_description();

// A publisher in the test's own process. Its n-th frame holds frame_bytes(n).
struct Camera {
  explicit Camera(const cc::Description& description = frame_description(), uint32_t slots = 0);

  void wait_for_subscriber() const { publisher.wait_for_subscribers(1, kLongWait); }
  void send(uint64_t frames, const cc::PublishOptions& options = {}) const;

  cc::Publisher publisher;
};

// ENVI files, of which the n-th holds frame_bytes(n).
struct Cubes {
  explicit Cubes(uint64_t count);

  // Writes the n-th again, with more lines for its header.
  std::string write(uint64_t number, const std::string& more_header = "") const;
  // The command that publishes them all on the target's device.
  Words publish(const Words& options) const;

  TemporaryFolder folder;
  Words headers;
};

// The bytes of each frame until the channel ends.
Words frames_until_end(const cc::Subscriber& subscriber);
Words frames_numbered(std::initializer_list<uint64_t> numbers);

// Each fails the running case if that does not come about.
void await_channel();
void await_stop(const Process& process);
void await_file(const std::string& path);

// The command with its standard error among its output, where read_line() finds it.
Words program_with_notes(const Words& arguments);
std::string read_until(Process& process, const std::string& part);

}  // namespace test
