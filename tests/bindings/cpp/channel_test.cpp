#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <string>
#include <vector>

#include "support/driver.hpp"
#include "thrown.hpp"

namespace {

using std::chrono::milliseconds;
using Values = std::vector<uint16_t>;

constexpr std::chrono::seconds kLong(20);
constexpr milliseconds kNoWait(0);
const std::string kName = "wrapper-" + std::to_string(getpid());
const cc::Description kFrame{
    {2, 1, 3, cc::Format::kUint16, cc::Layout::kBil}, {500.5, 600, 700}, {{"sensor type", "X20"}}};

cc::Publisher open_channel(const cc::PublisherOptions& options = {}) {
  return {kName, test::device(), kFrame, options};
}

cc::Subscriber take_every_frame() { return cc::Subscriber(kName, {cc::Policy::kEvery}); }

void publish_all(const cc::Publisher& publisher, uint16_t value,
                 const cc::PublishOptions& options = {}) {
  const Values values(6, value);
  publisher.publish_from(values.data(), 12, options, kLong);
}

bool is_readable(int fd, milliseconds limit) {
  pollfd watched{fd, POLLIN, 0};
  return poll(&watched, 1, static_cast<int>(limit.count())) == 1;
}

}  // namespace

TEST_CASE("C++: a published slot arrives with its description, timestamp and user data") {
  const cc::Publisher publisher = open_channel();
  const cc::Subscriber subscriber(kName);
  cc::Buffer slot = publisher.acquire();
  cc::fill<uint16_t>(slot, 7);
  cc::PublishOptions options;
  options.complete = true;
  options.timestamp_ns = UINT64_MAX;
  options.user_data = {"a\0b", 3};
  const auto before = std::chrono::steady_clock::now().time_since_epoch();
  publisher.publish(slot, options);
  const auto after = std::chrono::steady_clock::now().time_since_epoch();
  CHECK_FALSE(slot);

  const cc::Buffer frame = subscriber.receive();
  CHECK(cc::download<uint16_t>(frame) == Values(6, 7));
  CHECK(frame.info().origin == cc::Origin::kSlot);
  CHECK(frame.description().wavelengths == kFrame.wavelengths);
  CHECK(frame.metadata("sensor type") == "X20");
  const cc::FrameInfo info = cc::frame_info(frame);
  CHECK_EQ(info.sequence, 1);
  CHECK_EQ(info.timestamp_ns, UINT64_MAX);
  CHECK_EQ(info.user_data, options.user_data);
  CHECK_GE(info.published_ns, before.count());
  CHECK_LE(info.published_ns, after.count());
}

TEST_CASE("C++: next() gives the frames that are due and then an empty buffer") {
  cc::Publisher publisher = open_channel();
  cc::Subscriber subscriber = take_every_frame();
  for (uint16_t value = 1; value <= 3; ++value) publish_all(publisher, value);
  publisher.reset();

  Values firsts;
  cc::Buffer last;
  while (cc::Buffer frame = subscriber.next(kLong)) {
    firsts.push_back(cc::download<uint16_t>(frame).front());
    last = std::move(frame);
  }
  CHECK(firsts == Values{1, 2, 3});
  CHECK_THROWN(subscriber.receive(kLong), kClosed, "");
  subscriber.reset();
  CHECK(cc::download<uint16_t>(last) == Values(6, 3));
}

TEST_CASE("C++: a subscriber gets the newest frame by default, and its fd tells when") {
  const cc::Publisher publisher = open_channel();
  const cc::Subscriber subscriber(kName);
  CHECK_FALSE(is_readable(subscriber.fd(), kNoWait));
  publish_all(publisher, 1);
  CHECK(is_readable(subscriber.fd(), kLong));
  subscriber.receive(kLong);
  for (uint16_t value = 2; value <= 4; ++value) publish_all(publisher, value);
  const cc::Buffer frame = subscriber.receive(kLong);
  CHECK_EQ(cc::frame_info(frame).sequence, 4);
  CHECK_EQ(cc::frame_info(frame).missed, 2);
}

TEST_CASE("C++: a wait throws at its timeout, and one that is over does not last for ever") {
  const cc::Publisher publisher = open_channel({4});
  CHECK_THROWN(publisher.wait_for_subscribers(1, milliseconds(-1)), kTimeout, "");
  const cc::Subscriber subscriber = take_every_frame();
  publisher.wait_for_subscribers(1, milliseconds::max());
  CHECK_THROWN(subscriber.receive(milliseconds(1)), kTimeout, "");
  CHECK_THROWN(subscriber.next(kNoWait), kTimeout, "");
  const auto overrun = [&] {
    const Values values(6);
    for (int frame = 0; frame < 5; ++frame) {
      publisher.publish_from(values.data(), 12, {}, milliseconds(300));
    }
  };
  CHECK_THROWN(overrun(), kTimeout, "");
  CHECK_THROWN(publisher.acquire(kNoWait), kTimeout, "");
}

TEST_CASE("C++: a failed publish keeps the slot, which is published only once") {
  const cc::Publisher publisher = open_channel();
  cc::Buffer slot = publisher.acquire();
  const std::string too_much(CUVIS_CUDA_FRAME_MAX_USER_DATA + 1, 'x');
  cc::PublishOptions options;
  options.user_data = too_much;
  CHECK_THROWS_AS(publisher.publish(slot, options), cc::Error);
  REQUIRE(test::is_live(slot.get()));
  publisher.publish(slot);
  CHECK_THROWN(publisher.publish(slot), kHandle, "");
  CHECK_THROWN(publisher.publish_from(too_much.data(), 11), kArgument, "11");
  CHECK_EQ(publisher.info().published, 1);
}

TEST_CASE("C++: a frame is complete only after the work on its stream") {
  NEEDS_CUDA();
  const cc::Publisher publisher = open_channel();
  const cc::Subscriber subscriber = take_every_frame();
  const cc::Buffer source = cc::allocate_from(0, Values(6, 9).data(), 6);
  cc::PublishOptions options;
  options.async = true;
  // What the driver sets up at a call's first use may wait for every stream.
  publisher.publish_from(source.data(), 12, options);
  const cc::Buffer first = subscriber.receive(kLong);
  test::HeldStream held;
  options.stream = held.get();
  publisher.publish_from(source.data(), 12, options);
  CHECK_THROWN(subscriber.receive(milliseconds(20)), kTimeout, "");
  held.release();
  CHECK(cc::download<uint16_t>(subscriber.receive(kLong)) == Values(6, 9));
}

TEST_CASE("C++: a subscriber's options set its quota and its protection") {
  const cc::Publisher publisher = open_channel();
  const cc::Subscriber subscriber(kName, {cc::Policy::kEvery, 3, true, true});
  std::vector<cc::Buffer> held;
  for (uint16_t value = 1; value <= 4; ++value) publish_all(publisher, value);
  while (held.size() < 3) held.push_back(subscriber.receive(kLong));
  CHECK_THROWN(subscriber.receive(kLong), kLimit, "");
  CHECK_THROWN(cc::fill<uint16_t>(held[0], 0), kPermission, "read-only");
  held.clear();
  CHECK_EQ(cc::frame_info(subscriber.receive(kLong)).sequence, 4);
}

TEST_CASE("C++: a subscriber maps onto the device that its options name") {
  NEEDS_CUDA();
  SKIP_UNLESS(cc::device_count() > 1 && cc::can_access_peer(0, 1), "needs two GPUs that are peers");
  const cc::Publisher publisher(kName, 1, kFrame);
  publish_all(publisher, 1);
  cc::SubscriberOptions options;
  CHECK_EQ(cc::Subscriber(kName, options).receive(kLong).device(), 1);
  options.device = 0;
  CHECK_EQ(cc::Subscriber(kName, options).receive(kLong).device(), 0);
}

TEST_CASE("C++: a channel is listed and described while its publisher lives") {
  const auto backend = static_cast<cc::Backend>(test::backends().front());
  cc::Publisher publisher = open_channel({7, backend});
  const cc::Subscriber subscriber(kName);
  for (uint16_t value = 1; value <= 2; ++value) publish_all(publisher, value);
  const auto times_listed = [] {
    const auto names = cc::channel_names();
    return std::count(names.begin(), names.end(), kName);
  };
  CHECK_EQ(times_listed(), 1);
  for (const cc::ChannelInfo& info : {publisher.info(), cc::channel_info(kName)}) {
    const auto [width, height, channels, format, layout] = info.geometry;
    CHECK(std::vector{width, height, channels} == std::vector<uint64_t>{2, 1, 3});
    CHECK(format == cc::Format::kUint16);
    CHECK(layout == cc::Layout::kBil);
    CHECK_EQ(info.device, test::device());
    CHECK(info.backend == backend);
    CHECK_EQ(info.slots, 7);
    CHECK_EQ(info.slots_needed, 4);
    CHECK_EQ(info.subscribers, 1);
    CHECK_EQ(info.pid, getpid());
    CHECK_EQ(info.published, 2);
  }
  CHECK_THROWN(open_channel(), kInUse, kName);
  publisher = cc::Publisher();
  CHECK_EQ(times_listed(), 0);
  CHECK_THROWN(cc::channel_info(kName), kNotFound, kName);
}

TEST_CASE("C++: a channel's name is never cut at a NUL, and other memory is no frame") {
  const std::string name = kName + '\0' + "x";
  CHECK_THROWN(cc::Publisher(name, test::device(), kFrame), kArgument, "NUL");
  CHECK_THROWN(cc::Subscriber(name), kArgument, "NUL");
  CHECK_THROWN(cc::channel_info(name), kArgument, "NUL");
  CHECK_THROWS_AS(cc::frame_info(cc::allocate(cc::kHostDevice, 8)), cc::Error);
}

TEST_CASE("C++: an image is published with a timestamp of 0, and its frame's copy is writable") {
  const cc::Publisher publisher = open_channel();
  const cc::Subscriber subscriber = take_every_frame();
  const cc::Buffer image = cc::allocate_image(test::device(), kFrame);
  cc::fill<uint16_t>(image, 7);
  cc::PublishOptions options;
  options.timestamp_ns = 0;
  publisher.publish_image(image, options);
  const cc::Buffer frame = subscriber.receive(kLong);
  CHECK_EQ(cc::frame_info(frame).timestamp_ns, 0);
  cc::fill<uint16_t>(cc::copy_frame(frame), 9);
  CHECK(cc::download<uint16_t>(frame) == Values(6, 7));

  cc::SubscriberOptions writing;
  writing.writable = true;
  cc::fill<uint16_t>(cc::Subscriber(kName, writing).receive(kLong), 9);
  CHECK(cc::download<uint16_t>(frame) == Values(6, 9));
}

TEST_CASE("C++: next() throws after the last frame of a publisher that was killed") {
  NEEDS_OWN_PROCESS();
  SKIP_UNLESS(test::on_host(), "forks, which CUDA does not survive");
  const pid_t camera = fork();
  if (camera == 0) {
    const cc::Publisher publisher = open_channel();
    publisher.wait_for_subscribers(1, kLong);
    publish_all(publisher, 7);
    raise(SIGKILL);
  }
  const cc::Subscriber subscriber = take_every_frame();
  CHECK(cc::download<uint16_t>(subscriber.next(kLong)) == Values(6, 7));
  CHECK_THROWS_AS(subscriber.next(kLong), cc::PublisherDied);
  CHECK(subscriber.state() == cc::SubscriberState::kPublisherDied);
  waitpid(camera, nullptr, 0);
}
