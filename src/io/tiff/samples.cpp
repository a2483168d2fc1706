#include "io/tiff/samples.hpp"

#include "geometry/geometry.hpp"
#include "io/raw/gather.hpp"
#include "io/raw/integer_cast.hpp"

namespace cuvis_cuda::impl::tiff {
namespace {

template <class Value>
void add_earlier(std::byte* to, uint64_t distance) {
  const auto sum = static_cast<Value>(read_as<Value>(to) + read_as<Value>(to - distance));
  std::memcpy(to, &sum, sizeof sum);
}

// Adds to each sample the same sample of the pixel before it.
template <class Unsigned>
void accumulate(std::span<std::byte> row, uint64_t samples) {
  constexpr uint64_t kSize = sizeof(Unsigned);
  using Vector [[gnu::vector_size(16)]] = Unsigned;
  const uint64_t distance = samples * kSize;
  uint64_t at = distance;
  if (samples == 1) {
    // A sum in a register does not wait for the last store.
    for (auto sum = read_as<Unsigned>(row.data()); at < row.size(); at += kSize) {
      sum += read_as<Unsigned>(&row[at]);
      std::memcpy(&row[at], &sum, kSize);
    }
  } else if (distance >= sizeof(Vector)) {
    for (; at + sizeof(Vector) <= row.size(); at += sizeof(Vector)) {
      Vector sum;
      Vector earlier;
      std::memcpy(&sum, &row[at], sizeof sum);
      std::memcpy(&earlier, &row[at - distance], sizeof earlier);
      sum += earlier;
      std::memcpy(&row[at], &sum, sizeof sum);
    }
  }
  for (; at < row.size(); at += kSize) add_earlier<Unsigned>(&row[at], distance);
}

// The floating-point predictor stores the highest bytes of all samples first, then the next.
template <size_t kSize>
void interleave_bytes(const std::vector<std::byte>& planes, std::byte* to) {
  const std::byte* from = planes.data();
  const size_t count = planes.size() / kSize;
  for (size_t sample = 0; sample < count; ++sample) {
#pragma GCC unroll 8
    for (size_t byte = 0; byte < kSize; ++byte)
      to[sample * kSize + byte] = from[(kSize - 1 - byte) * count + sample];
  }
}

// Samples that are no whole bytes follow each other, highest bit first, in either byte order.
template <class Unsigned>
void unpack_bits(const std::byte* row, uint64_t bits, uint64_t first, uint64_t count,
                 std::byte* to) {
  const std::byte* next = row + first * bits / 8;
  auto held = std::to_integer<uint32_t>(*next++);
  uint64_t held_bits = 8 - first * bits % 8;
  for (uint64_t sample = 0; sample < count; ++sample) {
    for (; held_bits < bits; held_bits += 8) held = held << 8U | std::to_integer<uint32_t>(*next++);
    held_bits -= bits;
    const auto value = static_cast<Unsigned>(held >> held_bits & ((1U << bits) - 1));
    std::memcpy(to + sample * sizeof value, &value, sizeof value);
  }
}

}  // namespace

void restore_row(const Page& page, bool big_endian, std::span<std::byte> row,
                 std::vector<std::byte>& scratch) {
  const uint64_t samples = page.samples_in_plane();
  if (page.predictor == kFloatingPoint) {
    accumulate<uint8_t>(row, samples);
    scratch.assign(row.begin(), row.end());
    if (page.bits == 16) interleave_bytes<2>(scratch, row.data());
    if (page.bits == 32) interleave_bytes<4>(scratch, row.data());
    if (page.bits == 64) interleave_bytes<8>(scratch, row.data());
    return;
  }
  if (big_endian && page.bits >= 16) swap_bytes(row, page.bits / 8);
  if (page.predictor != kHorizontal) return;
  if (page.bits == 8) accumulate<uint8_t>(row, samples);
  if (page.bits == 16) accumulate<uint16_t>(row, samples);
  if (page.bits == 32) accumulate<uint32_t>(row, samples);
  if (page.bits == 64) accumulate<uint64_t>(row, samples);
}

void unpack_samples(const Page& page, const std::byte* row, uint64_t first, uint64_t count,
                    std::byte* to, const std::string& path) {
  const uint64_t size = page.bits / 8;
  if (page.bits < 8) {
    unpack_bits<uint8_t>(row, page.bits, first, count, to);
  } else if (page.bits % 8 != 0) {
    unpack_bits<uint16_t>(row, page.bits, first, count, to);
  } else if (page.has_plain_samples()) {
    std::memcpy(to, row + first * size, count * size);
  } else {
    cast_integers({size, page.sample_format == kSigned}, {row + first * size, count * size}, to,
                  path);
  }
}

}  // namespace cuvis_cuda::impl::tiff
