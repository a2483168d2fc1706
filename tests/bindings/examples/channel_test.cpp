#include <unistd.h>

#include <string>

#include "sharing.hpp"

namespace {

test::Words example(const std::string& name) {
  return {test::built("bin/example-" + name), "example-" + std::to_string(getpid())};
}

void check_whole_stream(test::Process& publisher, test::Process& subscriber) {
  std::string expected;
  for (int sequence = 1; sequence <= 100; ++sequence) {
    const std::string exposure = std::to_string(100 * sequence);
    expected += "frame " + std::to_string(sequence) + ": 64 x 48 x 3, first value ";
    expected.append(exposure).append(", exposed for ").append(exposure).append(" us\n");
  }
  const test::Outcome received = subscriber.finish();
  CHECK_EQ(received.err, "");
  CHECK_EQ(received.out, expected + "The channel has ended.\n");
  CHECK_EQ(received.status, 0);
  const test::Outcome published = publisher.finish();
  CHECK_EQ(published.out, "Published 100 frames.\n");
  CHECK_EQ(published.status, 0);
}

}  // namespace

TEST_CASE(
    "the subscriber example gets all the publisher example's frames, and a rival is refused") {
  test::Process publisher(example("publisher"), test::example_environment());
  REQUIRE_EQ(publisher.read_line(), "Waiting for a subscriber on " + test::example_device() + ".");
  const test::Outcome rival = test::run(example("publisher"), {"CUDA_VISIBLE_DEVICES="});
  CHECK_EQ(rival.status, 1);
  CHECK(rival.err.starts_with("cuvis_cuda_publisher_create: "));

  test::Process subscriber(example("subscriber"), test::example_environment());
  REQUIRE_EQ(subscriber.read_line(), "Subscribed.");
  check_whole_stream(publisher, subscriber);
}

TEST_CASE("the subscriber example may start before the publisher example") {
  test::Process subscriber(example("subscriber"), test::example_environment());
  REQUIRE_EQ(subscriber.read_line(), "Subscribed.");
  test::Process publisher(example("publisher"), test::example_environment());
  publisher.read_line();
  check_whole_stream(publisher, subscriber);
}
