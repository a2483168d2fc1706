#pragma once

#include <unistd.h>

#include <cmath>
#include <string>

#include "cuvis_cuda.hpp"
#include "support/buffers.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace test {

namespace cc = cuvis_cuda;

constexpr std::chrono::seconds kPatience(20);
const cc::PlayerOptions kAtOnce{.rate = HUGE_VAL, .subscribers = 1};

inline std::string belt_name() { return "recording-" + std::to_string(getpid()); }

inline cc::Subscriber subscribe(uint32_t window = 0) {
  return cc::Subscriber(belt_name(),
                        {.policy = cc::Policy::kEvery, .window = window, .partial = window > 1});
}

// Lines of 3 bands of uint16 in BIL. The line with timestamp n holds the pattern n.
struct Lines {
  cc::Description description() const {
    return {{width, 0, 3, format, cc::Layout::kBil}, {460, 550.5, 640}, {{"sensor type", "FX10"}}};
  }
  std::string bytes(uint64_t first, uint64_t count = 1) const {
    std::string all;
    for (uint64_t number = first; number < first + count; ++number) {
      all += pattern(width * 3 * 2, number);
    }
    return all;
  }
  cc::Publisher open() const { return {belt_name(), device(), description(), {.slots = 32}}; }
  // The options are those of the first line.
  void send(const cc::Publisher& belt, uint64_t first, uint64_t count,
            cc::PublishOptions options = {}) const {
    for (uint64_t number = first; number < first + count; ++number) {
      const std::string line = bytes(number);
      options.timestamp_ns = number;
      belt.publish_from(line.data(), line.size(), std::exchange(options, {}), kPatience);
    }
  }
  // Records the lines from `first` on into the folder.
  void record(const std::string& folder, uint64_t first, uint64_t count) const {
    const cc::Publisher belt = open();
    const cc::Recorder recorder(belt_name(), folder, {.append = true});
    send(belt, first, count);
    recorder.stop();
  }

  uint64_t width = 5;
  cc::Format format = cc::Format::kUint16;
};

inline uint64_t height_of(const std::string& path) {
  return cc::file_info(path).description.geometry.height;
}

// Empty if the call throws an error of this kind whose message holds the words.
template <class Call>
std::string unlike_error(Call call, cc::ErrorKind kind, const std::string& words) try {
  call();
  return "the call succeeded";
} catch (const cc::Error& error) {
  const std::string message = error.what();
  return error.kind() == kind && message.find(words) != std::string::npos ? "" : message;
}

inline std::string replaced(std::string text, const std::string& part, const std::string& by) {
  REQUIRE_NE(text.find(part), std::string::npos);
  return text.replace(text.find(part), part.size(), by);
}

}  // namespace test

#define CHECK_ERROR(call, kind, words) \
  CHECK_EQ(test::unlike_error([&] { call; }, cuvis_cuda::ErrorKind::kind, words), "")
