#include <unistd.h>

#include <cmath>

#include "cubes.hpp"
#include "support/buffers.hpp"
#include "support/driver.hpp"

using namespace test;

namespace {

Cube column(Numbers values) { return {{1, values.size(), 1, Format::kUint16}, std::move(values)}; }

}  // namespace

TEST_CASE("reflectance is 1 at white, 0 at dark, and 0 where white does not exceed dark") {
  const auto dark = spectrum({100, 100, 100, 100, 100, NAN, 0}).image();
  const auto white = spectrum({149, 149, 300, 100, 99, 300, NAN}).image();
  const Cube raw = spectrum({149, 100, 50, 120, 120, 120, 120}, Format::kUint16);
  CHECK(converted(raw, {.dark = &dark, .white = &white}) == Numbers{1, 0, -0.25, 0, 0, 0, 0});
  CHECK(converted(raw,
                  {.format = Format::kUint16, .dark = &dark, .white = &white, .scale = {10000}}) ==
        Numbers{10000, 0, 0, 0, 0, 0, 0});
  CHECK(converted(raw, {.dark = &dark, .white = &white, .offset = {2}})[3] == 2);
}

TEST_CASE("white alone divides, and dark alone subtracts") {
  const auto reference = spectrum({4, 8}, Format::kUint8).image();
  CHECK(converted(spectrum({2, 10}), {.white = &reference}) == Numbers{0.5, 1.25});
  CHECK(converted(spectrum({2, 10}), {.dark = &reference}) == Numbers{-2, 2});
}

TEST_CASE("a reference as tall as the scene applies line by line, unless it is to be averaged") {
  const auto tall = column({10, 20, 60}).image();
  const auto other = column({10, 15}).image();
  const Cube scene = column({100, 100, 100});
  CHECK(converted(scene, {.dark = &tall}) == Numbers{90, 80, 40});
  CHECK(converted(scene, {.crop = {.y = 1}, .dark = &tall}) == Numbers{80, 40});
  CHECK(converted(scene, {.crop = {.y = 1}, .dark = &tall, .average_references = true}) ==
        Numbers{70, 70});
  CHECK(converted(scene, {.dark = &other}) == Numbers{87.5, 87.5, 87.5});
}

TEST_CASE("integers round to even and saturate, and NaN becomes 0") {
  const Cube cube = spectrum({0.5, 1.5, 2.5, -0.6, 254.5, 255.5, 1e12, HUGE_VAL, -HUGE_VAL, NAN});
  CHECK(converted(cube, {.format = Format::kUint8}) ==
        Numbers{0, 2, 2, 0, 254, 255, 255, 255, 0, 0});
  CHECK(converted(cube, {.format = Format::kInt32}) ==
        Numbers{0, 2, 2, -1, 254, 256, 2147483647, 2147483647, -2147483648.0, 0});
  CHECK(converted(cube, {.format = Format::kInt16, .minimum = 2, .maximum = 9}) ==
        Numbers{2, 2, 2, 2, 9, 9, 9, 9, 2, 0});
}

TEST_CASE("floats keep NaN through a clamp, and only float16 saturates") {
  const Cube cube = spectrum({NAN, INFINITY, -70000});
  const Numbers half = converted(cube, {.format = Format::kFloat16});
  CHECK((std::isnan(half[0]) && half[1] == 65504 && half[2] == -65504));
  const Numbers clamped = converted(cube, {.minimum = -1});
  CHECK((std::isnan(clamped[0]) && clamped[1] == INFINITY && clamped[2] == -1));
}

TEST_CASE("every float16 is read exactly, and what lies between two is rounded to the nearest") {
  Numbers exact;
  Numbers between;
  for (uint16_t bits = 0; bits < 0x7BFF; ++bits) {
    const double value = half_value(bits);
    const double step = half_value(bits + 1) - value;
    exact.insert(exact.end(), {value, -value});
    between.insert(between.end(),
                   {value + step * 0.4990234375, value + step / 2, -value - step * 0.5009765625});
  }
  CHECK((converted(spectrum(exact, Format::kFloat16), {.format = Format::kFloat32}) == exact));
  const Numbers rounded = converted(spectrum(between), {.format = Format::kFloat16});
  for (double& value : between) value = nearest_in(Format::kFloat16, value);
  CHECK((rounded == between));
}

TEST_CASE("a conversion keeps its own copy of the references") {
  auto white = spectrum({2, 4}, Format::kUint16).image();
  const auto raw = spectrum({1, 1}, Format::kUint16).image();
  const cc::Conversion conversion(device(), raw.description(), {.white = &white});
  REQUIRE_OK(cuvis_cuda_mem_fill(white.get(), 0, 0, 2, 2));
  white.reset();
  CHECK(Cube::of(conversion.run(raw)).values == Numbers{0.5, 0.25});
}

TEST_CASE("a conversion runs in stream order, also after it and its source are freed") {
  NEEDS_CUDA();
  auto raw = spectrum({1, 2}).image();
  const auto later = spectrum({3, 4}).image();
  cc::Conversion conversion(0, raw.description(), {.bands = {{1, 0}}, .scale = {10}});
  const cc::Buffer target = conversion.run(raw);
  cc::synchronize(0);
  HeldStream held;
  cc::copy_async(raw, 0, later, 0, raw.size(), held.get());
  conversion.run_into(raw, target, held.get());
  conversion.reset();
  raw.reset();
  CHECK(Cube::of(target).values == Numbers{20, 10});
  held.release();
  CHECK(Cube::of(target).values == Numbers{40, 30});
}

TEST_CASE("on the host device a conversion of pinned memory comes after the stream's work") {
  NEEDS_CUDA();
  const auto raw = spectrum({4, 3}).image();
  const cc::Conversion conversion(CUVIS_CUDA_DEVICE_HOST, raw.description(), {.scale = {10}});
  const auto pinned = cc::allocate_pinned(0, raw.size());
  const auto target = spectrum({0, 0}).image(CUVIS_CUDA_DEVICE_HOST);
  HeldStream held;
  REQUIRE_OK(cuvis_cuda_mem_copy_async(pinned.get(), 0, raw.get(), 0, raw.size(), held.get()));
  const std::jthread releaser([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    held.release();
  });
  conversion.run_into(pinned, target, held.get());
  CHECK(Cube::of(target).values == Numbers{40, 30});
}

TEST_CASE("a conversion writes straight into a channel's slot") {
  const Cube raw{{2, 1, 2, Format::kUint16}, {1, 2, 3, 4}};
  const cc::Conversion conversion(device(), {raw.geometry},
                                  {.format = Format::kFloat16, .layout = Layout::kBsq});
  const std::string name = "convert-" + std::to_string(getpid());
  const cc::Publisher publisher(name, device(), conversion.description());
  const cc::Subscriber subscriber(name);
  cc::Buffer slot = publisher.acquire();
  conversion.run_into(raw.image(), slot);
  publisher.publish(slot);
  const cc::Buffer frame = subscriber.receive();
  CHECK(frame.geometry().layout == Layout::kBsq);
  CHECK(Cube::of(frame).values == raw.values);
}

TEST_CASE("a graph may capture a conversion into given memory") {
  NEEDS_CUDA();
  const auto raw = spectrum({1, 2}).image();
  const auto target = spectrum({0, 0}).image();
  const cc::Conversion conversion(0, raw.description(), {.scale = {10}});
  const ScopedContext context;
  const cc::Stream stream(0);
  auto* captured = static_cast<CUstream>(stream.get());
  REQUIRE_CU(DRIVER(cuStreamBeginCapture, 10010)(captured, CU_STREAM_CAPTURE_MODE_GLOBAL));
  conversion.run_into(raw, target, captured);
  CUgraph graph = nullptr;
  REQUIRE_CU(DRIVER(cuStreamEndCapture, 10000)(captured, &graph));
  CHECK(Cube::of(target).values == Numbers{0, 0});
  REQUIRE_CU(DRIVER(cuGraphDestroy, 10000)(graph));
}

TEST_CASE(
    "pixels that are smaller than an element of the target keep their values, over many tiles") {
  for (const auto& [format, most_bands] : {std::pair{Format::kUint8, 7U}, {Format::kUint16, 3U}}) {
    for (uint64_t bands = 1; bands <= most_bands; ++bands) {
      Cube cube{{224, 160 / bands, bands, format}};
      cube.values.resize(cube.geometry.width * cube.geometry.height * bands);
      for (uint64_t index = 0; index < cube.values.size(); ++index)
        cube.values[index] = static_cast<double>(index % 251);
      for (const Format wider : {Format::kFloat32, Format::kFloat64}) {
        for (const Layout layout : kLayouts) {
          INFO(bands, " bands of ", cc::format_name(format), " to ", cc::format_name(wider));
          CAPTURE(layout);
          CHECK((converted(cube, {.format = wider, .layout = layout}) == cube.values));
        }
      }
    }
  }
}
