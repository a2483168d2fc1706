#include "recording/recorded_keys.hpp"

#include <algorithm>
#include <array>
#include <ctime>

#include "base/digits.hpp"
#include "base/error.hpp"
#include "cuvis_cuda/channel.h"

namespace cuvis_cuda::impl {
namespace {

constexpr const char* kChannelKey = "frame channel";
constexpr const char* kSequenceKey = "frame sequence";
constexpr const char* kMissedKey = "frame missed";
constexpr const char* kTimestampKey = "frame timestamp";
constexpr const char* kPublishedKey = "frame published";
constexpr const char* kUserDataKey = "frame user data";
constexpr const char* kFormatKey = "frame format";
constexpr std::array kFrameKeys{kChannelKey,   kSequenceKey, kMissedKey, kTimestampKey,
                                kPublishedKey, kUserDataKey, kFormatKey};

constexpr const char* kUtcSeconds = "%Y-%m-%dT%H:%M:%S";
constexpr uint64_t kSecond = 1'000'000'000;

// "2025-06-01T12:00:00.123456Z".
std::string format_utc(uint64_t unix_ns) {
  const auto seconds = static_cast<time_t>(unix_ns / kSecond);
  tm fields{};
  std::array<char, 32> text{};
  strftime(text.data(), text.size(), kUtcSeconds, gmtime_r(&seconds, &fields));
  return format_text("{}.{:06}Z", text.data(), unix_ns % kSecond / 1000);
}

std::optional<uint64_t> parse_utc(const std::string& text) {
  tm fields{};
  const char* end = strptime(text.c_str(), kUtcSeconds, &fields);
  const std::string_view rest = end == nullptr ? "" : end;
  if (rest.size() != 8 || !rest.starts_with('.') || !rest.ends_with('Z')) return std::nullopt;
  const auto microseconds = parse_number<uint64_t>(rest.substr(1, 6));
  const time_t seconds = timegm(&fields);
  if (!microseconds || seconds < 0) return std::nullopt;
  return static_cast<uint64_t>(seconds) * kSecond + *microseconds * 1000;
}

std::optional<std::string> parse_user_data(const std::string& digits) {
  auto bytes = from_hex(digits);
  return bytes && bytes->size() <= CUVIS_CUDA_FRAME_MAX_USER_DATA ? bytes : std::nullopt;
}

Metadata own_keys_of(const ImageDescription& image) {
  Metadata keys = image.metadata();
  std::erase_if(keys, [](const auto& entry) { return std::ranges::count(kFrameKeys, entry.key); });
  return keys;
}

}  // namespace

Metadata frame_keys_for(const std::string& channel, const Stamp& stamp) {
  Metadata keys{{kChannelKey, channel}};
  if (stamp.sequence != 0) keys.push_back({kSequenceKey, std::to_string(stamp.sequence)});
  if (stamp.missed != 0) keys.push_back({kMissedKey, std::to_string(stamp.missed)});
  if (stamp.timestamp_ns) keys.push_back({kTimestampKey, std::to_string(*stamp.timestamp_ns)});
  if (stamp.published_ns) keys.push_back({kPublishedKey, format_utc(*stamp.published_ns)});
  if (!stamp.user_data.empty()) {
    keys.push_back({kUserDataKey, to_hex(std::as_bytes(std::span(stamp.user_data)))});
  }
  return keys;
}

Stamp stamp_in(const ImageDescription& file, const std::string& path) {
  const auto read = [&](const char* key, auto parse, std::string_view expected) {
    const std::string* text = file.find(key);
    if (text == nullptr || text->empty()) return decltype(parse(*text))();
    auto value = parse(*text);
    if (!value) {
      fail(CUVIS_CUDA_ERROR_DAMAGED, "\"{}\" in {} is not {}; mend or remove that key", key, path,
           expected);
    }
    return value;
  };
  const auto number = &parse_number<uint64_t>;
  const std::string hexadecimal = format_text("up to {} bytes in hexadecimal",
                                              static_cast<int>(CUVIS_CUDA_FRAME_MAX_USER_DATA));
  return {.sequence = read(kSequenceKey, number, "a whole number").value_or(0),
          .missed = read(kMissedKey, number, "a whole number").value_or(0),
          .timestamp_ns = read(kTimestampKey, number, "a whole number of nanoseconds"),
          .published_ns = read(kPublishedKey, parse_utc, "a time like 2025-06-01T12:00:00.123456Z"),
          .user_data = read(kUserDataKey, parse_user_data, hexadecimal).value_or("")};
}

SharedDescription with_frame_keys(const ImageDescription& image, const Metadata& keys) {
  Metadata all = own_keys_of(image);
  all.insert(all.end(), keys.begin(), keys.end());
  if (image.geometry().format == CUVIS_CUDA_FORMAT_FLOAT16) {
    all.push_back({kFormatKey, format_name(CUVIS_CUDA_FORMAT_FLOAT16)});
  }
  return std::make_shared<ImageDescription>(image.geometry(), image.wavelengths(), std::move(all),
                                            image.comments());
}

SharedDescription without_frame_keys(const ImageDescription& file, const Geometry& geometry) {
  return std::make_shared<ImageDescription>(geometry, file.wavelengths(), own_keys_of(file),
                                            file.comments());
}

int32_t recorded_format(const ImageDescription& file) {
  const std::string* name = file.find(kFormatKey);
  const bool was_widened = file.geometry().format == CUVIS_CUDA_FORMAT_FLOAT32 && name != nullptr &&
                           *name == format_name(CUVIS_CUDA_FORMAT_FLOAT16);
  return was_widened ? CUVIS_CUDA_FORMAT_FLOAT16 : file.geometry().format;
}

}  // namespace cuvis_cuda::impl
