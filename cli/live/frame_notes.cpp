#include "live/frame_notes.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <ctime>
#include <utility>

namespace cli {
namespace {

constexpr std::string_view kChannel = "frame channel";
constexpr std::string_view kSequence = "frame sequence";
constexpr std::string_view kTimestamp = "frame timestamp";
constexpr std::string_view kPublished = "frame published";
constexpr std::string_view kUserData = "frame user data";
constexpr std::array kKeys{kChannel, kSequence, kTimestamp, kPublished, kUserData};

// The monotonic clock means nothing after a restart.
std::string in_utc(Clock::time_point time) {
  const auto wall = std::chrono::system_clock::now() - (Clock::now() - time);
  const auto whole = std::chrono::floor<std::chrono::seconds>(wall);
  const std::time_t seconds = std::chrono::system_clock::to_time_t(whole);
  std::tm utc{};
  gmtime_r(&seconds, &utc);
  return text("{}-{:02}-{:02}T{:02}:{:02}:{:02}.{:06}Z", utc.tm_year + 1900, utc.tm_mon + 1,
              utc.tm_mday, utc.tm_hour, utc.tm_min, utc.tm_sec,
              std::chrono::floor<std::chrono::microseconds>(wall - whole).count());
}

template <class Number>
bool read_number(std::string_view digits, int base, Number& number) {
  const auto [stop, error] = std::from_chars(digits.begin(), digits.end(), number, base);
  return stop == digits.end() && error == std::errc();
}

}  // namespace

Clock::time_point time_published(const cuvis_cuda::FrameInfo& frame) {
  return Clock::time_point(std::chrono::nanoseconds(frame.published_ns));
}

Description with_notes(Description image, const std::string& channel,
                       const cuvis_cuda::FrameInfo& frame) {
  image = without_notes(std::move(image));
  image.metadata.emplace_back(kChannel, channel);
  image.metadata.emplace_back(kSequence, text("{}", frame.sequence));
  image.metadata.emplace_back(kTimestamp, text("{}", frame.timestamp_ns));
  image.metadata.emplace_back(kPublished, in_utc(time_published(frame)));
  if (const std::string_view bytes = frame.user_data; !bytes.empty()) {
    image.metadata.emplace_back(
        kUserData, hexadecimal({reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()}));
  }
  return image;
}

Description without_notes(Description image) {
  std::erase_if(image.metadata,
                [](const auto& entry) { return std::ranges::count(kKeys, entry.first) != 0; });
  return image;
}

Stamp stamp_of(const Description& image, const std::string& path) {
  const auto damaged = [&](std::string_view key, const std::string& expected) {
    return Failure("damaged",
                   text("\"{}\" in {} is not {}; mend or remove that key", key, path, expected));
  };
  Stamp stamp;
  const std::string timestamp = header_value(image, kTimestamp);
  if (!timestamp.empty() && !read_number(timestamp, 10, stamp.timestamp_ns.emplace())) {
    throw damaged(kTimestamp, "a whole number of nanoseconds");
  }
  constexpr size_t kMaxBytes = CUVIS_CUDA_FRAME_MAX_USER_DATA;
  const std::string digits = header_value(image, kUserData);
  for (size_t at = 0; at < digits.size(); at += 2) {
    uint8_t byte = 0;
    if (at + 2 > std::min(digits.size(), 2 * kMaxBytes) ||
        !read_number(digits.substr(at, 2), 16, byte)) {
      throw damaged(kUserData, text("up to {} bytes in hexadecimal", kMaxBytes));
    }
    stamp.user_data += static_cast<char>(byte);
  }
  return stamp;
}

}  // namespace cli
