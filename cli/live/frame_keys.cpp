#include "live/frame_keys.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <array>
#include <utility>

namespace cli {
namespace {

constexpr std::string_view kChannel = "frame channel";
constexpr std::string_view kSequence = "frame sequence";
constexpr std::string_view kTimestamp = "frame timestamp";
constexpr std::string_view kPublished = "frame published";
constexpr std::string_view kUserData = "frame user data";
constexpr std::array kKeys{kChannel, kSequence, kTimestamp, kPublished, kUserData};

// A file stores wall-clock time, because monotonic time means nothing after a reboot.
std::string format_utc(Clock::time_point time) {
  const auto wall = std::chrono::system_clock::now() - (Clock::now() - time);
  const auto whole = std::chrono::floor<std::chrono::seconds>(wall);
  return format_text("{:%Y-%m-%dT%H:%M:%S}.{:06}Z",
                     fmt::gmtime(std::chrono::system_clock::to_time_t(whole)),
                     std::chrono::floor<std::chrono::microseconds>(wall - whole).count());
}

}  // namespace

Clock::time_point time_published(const cuvis_cuda::FrameInfo& frame) {
  return Clock::time_point(std::chrono::nanoseconds(frame.published_ns));
}

Description with_frame_keys(Description image, const std::string& channel,
                            const cuvis_cuda::FrameInfo& frame) {
  image = without_frame_keys(std::move(image));
  image.metadata.emplace_back(kChannel, channel);
  image.metadata.emplace_back(kSequence, format_text("{}", frame.sequence));
  image.metadata.emplace_back(kTimestamp, format_text("{}", frame.timestamp_ns));
  image.metadata.emplace_back(kPublished, format_utc(time_published(frame)));
  if (!frame.user_data.empty()) {
    image.metadata.emplace_back(kUserData, to_hex(std::as_bytes(std::span(frame.user_data))));
  }
  return image;
}

Description without_frame_keys(Description image) {
  std::erase_if(image.metadata,
                [](const auto& entry) { return std::ranges::count(kKeys, entry.first) != 0; });
  return image;
}

RecordedMetadata read_frame_keys(const Description& image, const std::string& path) {
  const auto damaged = [&](std::string_view key, const std::string& expected) {
    return Failure("damaged", format_text("\"{}\" in {} is not {}; mend or remove that key", key,
                                          path, expected));
  };
  const std::string digits = header_value(image, kTimestamp);
  const auto timestamp_ns = parse_number<uint64_t>(digits);
  if (!digits.empty() && !timestamp_ns) throw damaged(kTimestamp, "a whole number of nanoseconds");
  constexpr size_t kMaxBytes = CUVIS_CUDA_FRAME_MAX_USER_DATA;
  const auto user_data = from_hex(header_value(image, kUserData));
  if (!user_data || user_data->size() > kMaxBytes) {
    throw damaged(kUserData, format_text("up to {} bytes in hexadecimal", kMaxBytes));
  }
  return {timestamp_ns, *user_data};
}

}  // namespace cli
