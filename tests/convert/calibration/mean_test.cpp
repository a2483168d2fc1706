#include <unistd.h>

#include <cmath>

#include "convert/cubes.hpp"

using namespace test;
using namespace std::chrono_literals;

namespace {

// A channel of two lines of two pixels, with a subscriber that gets every frame.
struct Camera {
  const std::string name = "mean-" + std::to_string(getpid());
  const cc::Geometry geometry{2, 2, 1, Format::kUint16, Layout::kBil};
  cc::Publisher publisher{
      name, device(), {geometry, {500}, {{"tint", "4"}, {"data ignore value", "9"}}}};
  const cc::Subscriber subscriber{name, {.policy = cc::Policy::kEvery}};

  void publish(const Numbers& values) const {
    const std::string bytes = Cube{geometry, values}.bytes();
    publisher.publish_from(bytes.data(), bytes.size());
  }
};

}  // namespace

TEST_CASE("the mean of a channel's frames leaves out no-data, and keeps the camera's keys") {
  const Camera camera;
  camera.publish({1, 8, 9, 9});
  camera.publish({2, 10, 5, 9});
  camera.publish({7, 7, 7, 7});
  const cc::Buffer mean = cc::receive_mean(camera.subscriber, 2, 20s);
  const Numbers values = Cube::of(mean).values;
  CHECK(Numbers(values.begin(), values.end() - 1) == Numbers{1.5, 9, 5});
  CHECK(std::isnan(values.back()));
  CHECK(mean.device() == device());
  const cc::Description description = mean.description();
  CHECK(description.geometry.format == Format::kFloat32);
  CHECK(description.geometry.layout == Layout::kBil);
  CHECK(description.wavelengths == Numbers{500});
  CHECK(key_of(description, "tint") == "4");
  CHECK(key_of(description, "data ignore value") == "nan");
  CHECK(Cube::of(camera.subscriber.receive(20s)).values == Numbers(4, 7));
}

TEST_CASE("a mean that lacks frames fails with their count, and can be cancelled") {
  Camera camera;
  const auto refusal = [&](uint64_t count, cc::Timeout timeout,
                           const cc::ProgressCallback& progress) {
    return refusal_of([&] { cc::receive_mean(camera.subscriber, count, timeout, progress); });
  };
  CHECK_SAYS(refusal(0, 0ms, {}), "the count is 0");
  CHECK_SAYS(refusal(3, 60ms, {}), "after 0 of 3 frames");
  int calls = 0;
  CHECK_SAYS(refusal(3, {}, [&](uint64_t, uint64_t) { return ++calls < 3; }),
             "cancelled at 0 of 3 frames");
  camera.publish({1, 1, 1, 1});
  camera.publisher.reset();
  CHECK_SAYS(refusal(3, {}, {}), "after 1 of 3 frames");
}
