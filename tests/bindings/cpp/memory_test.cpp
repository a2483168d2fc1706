#include <array>
#include <cstddef>
#include <numeric>
#include <vector>

#include "support/driver.hpp"
#include "thrown.hpp"

namespace {

using Shorts = std::vector<uint16_t>;

cc::Buffer buffer_of(const Shorts& values) {
  return cc::allocate_from(test::device(), values.data(), values.size());
}

}  // namespace

TEST_CASE("C++: a buffer tells its size, device and backend") {
  for (const int number : test::backends()) {
    const auto backend = static_cast<cc::Backend>(number);
    const cc::Buffer buffer = cc::allocate(test::device(), 24, backend);
    CHECK_EQ(buffer.size(), 24);
    CHECK_EQ(buffer.device(), test::device());
    const cc::BufferInfo info = buffer.info();
    CHECK(info.backend == backend);
    CHECK(info.origin == cc::Origin::kAllocated);
    CHECK_FALSE((info.read_only || info.write_protected || info.pinned || info.is_image));
    CHECK(cc::allocate_from(test::device(), "a", 1, backend).info().backend == backend);
    CHECK(cc::allocate_image(test::device(), {{1, 1, 1}}, backend).info().backend == backend);
  }
  const cc::Buffer pinned = cc::allocate_pinned(test::device(), 8);
  CHECK_EQ(pinned.device(), cc::kHostDevice);
  CHECK_EQ(pinned.info().pinned, !test::on_host());
}

TEST_CASE("C++: transfers and fills count in elements, slices and copies in bytes") {
  const cc::Buffer buffer = buffer_of({1, 2, 3, 4, 5, 6});
  const Shorts patch{70, 80};
  cc::upload(buffer, patch.data(), 2, 1);
  cc::fill<uint16_t>(buffer, 900, 1, 4);
  CHECK(cc::download<uint16_t>(buffer) == Shorts{1, 70, 80, 4, 900, 6});

  Shorts part(3);
  cc::download(buffer, part.data(), 3, 2);
  CHECK(part == Shorts{80, 4, 900});
  CHECK(cc::download<uint16_t>(buffer.slice(2, 4)) == patch);

  const cc::Buffer target = buffer_of(Shorts(7));
  cc::copy(target, buffer);
  cc::copy(target, 12, buffer, 2, 2);
  CHECK(cc::download<uint16_t>(target) == Shorts{1, 70, 80, 4, 900, 6, 70});
}

TEST_CASE("C++: a fill writes the bits of negative and floating values") {
  const cc::Buffer buffer = cc::allocate(test::device(), 8);
  cc::fill(buffer, -1.5F);
  CHECK(cc::download<float>(buffer) == std::vector<float>(2, -1.5F));
  cc::fill<int16_t>(buffer, -2);
  CHECK(cc::download<int16_t>(buffer) == std::vector<int16_t>(4, -2));
  cc::fill<int8_t>(buffer, -3);
  CHECK(cc::download<uint8_t>(buffer) == std::vector<uint8_t>(8, 253));
}

TEST_CASE("C++: stream-ordered calls run in order and count in elements") {
  const cc::Stream stream(test::device());
  CHECK_EQ(stream.device(), test::device());
  cc::Buffer source = buffer_of({1, 2, 3, 4});
  const cc::Buffer target = buffer_of(Shorts(5));
  const uint16_t value = 30;
  Shorts found(4);
  cc::upload_async(source, &value, 1, 2, stream.get());
  cc::fill_async<uint16_t>(source, 40, 1, 3, stream.get());
  cc::copy_async(target, 4, source, 2, 6, stream.get());
  const CUVIS_CUDA_MEM handle = source.get();
  source.reset_async(stream.get());
  cc::download_async(target, found.data(), 4, 1, stream.get());
  stream.synchronize();
  CHECK(found == Shorts{0, 2, 30, 40});
  CHECK_FALSE(source);
  CHECK_FALSE(test::is_live(handle));
}

TEST_CASE("C++: stream-ordered calls wait behind the work on their stream") {
  NEEDS_CUDA();
  const cc::Buffer pinned = cc::allocate_pinned(0, 8);
  const cc::View<uint16_t> host(pinned);
  std::iota(host.begin(), host.end(), uint16_t{5});
  const cc::Buffer buffer = buffer_of(Shorts(3));
  const auto on_host = [&] { return Shorts(host.begin(), host.end()); };

  test::HeldStream held;
  cc::upload_async(buffer, host.data(), 1, 0, held.get());
  cc::fill_async<uint16_t>(buffer, 9, 1, 1, held.get());
  cc::copy_async(buffer, 4, buffer, 0, 2, held.get());
  cc::download_async(buffer, host.data() + 1, 3, 0, held.get());
  CHECK(on_host() == Shorts{5, 6, 7, 8});
  host.at(0, 0, 0) = 50;
  held.release();
  CHECK(on_host() == Shorts{50, 50, 9, 50});
}

TEST_CASE("C++: a count that overflows or a ragged buffer is refused") {
  const cc::Buffer buffer = buffer_of({1, 2, 3});
  const uint64_t wraps_to_one = (uint64_t{1} << 63) + 1;
  uint16_t value = 7;
  CHECK_THROWN(cc::upload(buffer, &value, wraps_to_one), kArgument, "overflow");
  CHECK_THROWN(cc::download(buffer, &value, 1, wraps_to_one), kArgument, "overflow");
  CHECK_THROWN(cc::allocate_from(test::device(), &value, wraps_to_one), kArgument, "overflow");
  CHECK_THROWN(cc::download<float>(buffer), kArgument, "6 bytes");
  CHECK_THROWN(cc::fill(buffer, 1.0F), kArgument, "6 bytes");
  CHECK(cc::download<uint16_t>(buffer) == Shorts{1, 2, 3});
}

TEST_CASE("C++: an image is transferred as its own type or as bytes only") {
  const cc::Description description{{2, 1, 1, cc::Format::kUint16}};
  const Shorts values{0x0201, 0x0403};
  const cc::Buffer image = cc::allocate_image(test::device(), description, values.data());
  const float wrong = 1;
  CHECK_THROWN(cc::upload(image, &wrong, 1), kArgument, "holds uint16, not float32");
  CHECK_THROWN(cc::fill(image, 0), kArgument, "holds uint16, not int32");
  CHECK_THROWN(cc::download<uint8_t>(image), kArgument, "holds uint16, not uint8");
  CHECK_THROWN(cc::allocate_image(test::device(), description, &wrong), kArgument, "not float32");
  CHECK(cc::download<char>(image) == std::vector<char>{1, 2, 3, 4});

  const std::array<std::byte, 1> byte{std::byte{9}};
  cc::upload(image, static_cast<const void*>(byte.data()), 1, 3);
  CHECK(cc::download<uint16_t>(image) == Shorts{0x0201, 0x0903});
}

TEST_CASE("C++: the counters follow allocating, freeing and trimming") {
  NEEDS_OWN_PROCESS();
  constexpr uint64_t kSize = 4 << 20;
  cc::set_cache_limit(test::device(), 3 * kSize);
  cc::Buffer buffer = cc::allocate(test::device(), kSize);
  CHECK_EQ(cc::counters(test::device()).cache_limit, 3 * kSize);
  CHECK_EQ(cc::counters(test::device()).live_bytes, kSize);
  buffer.reset();
  CHECK(test::eventually([&] { return cc::counters(test::device()).cached_bytes == kSize; }));
  cc::trim(test::device());
  CHECK_EQ(cc::counters(test::device()).cached_bytes, 0);
}
