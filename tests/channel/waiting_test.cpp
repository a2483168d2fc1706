#include <array>
#include <future>

#include "channel/channels.hpp"
#include "support/driver.hpp"

using namespace test;

namespace {

// Starts a call on another thread, and sees that it waits. The result is the error's kind.
template <class Call>
std::future<int> waiting_in(Call call) {
  auto result = std::async(std::launch::async, [call] {
    return call() == status_ok ? 0 : cuvis_cuda_last_error_kind();
  });
  REQUIRE(result.wait_for(std::chrono::milliseconds(kShort)) == std::future_status::timeout);
  return result;
}

std::future<int> waiting_to_receive(CUVIS_CUDA_SUBSCRIBER subscriber) {
  return waiting_in([=] { return try_receive(subscriber, CUVIS_CUDA_WAIT_FOREVER); });
}

}  // namespace

TEST_CASE("channel: a subscriber that came first attaches with no call of its own") {
  const Sub early = subscribe(kEvery);
  CHECK_FAILS(try_receive(early), TIMEOUT, "no publisher yet", "CUVIS_CUDA_SOCKET_DIR");
  CHECK_FALSE(is_readable(early, kShort));
  const Pub publisher = make_publisher();
  REQUIRE_OK(cuvis_cuda_publisher_wait_for_subscribers(publisher, 1, kLong));
  send(publisher);
  CHECK(is_readable(early, kLong));
  CHECK(is_frame(receive(early), 1));
}

TEST_CASE("channel: a refusal in the background is reported by the receive") {
  const Sub early = subscribe(kLatest, 4);
  const Pub publisher = make_publisher(5);
  CHECK(is_readable(early, kLong));
  CHECK_FAILS(try_receive(early), LIMIT, "has 5 slots, and needs 6");
}

TEST_CASE("channel: a publish wakes sleeping and spinning receives, and so does the end") {
  Pub publisher = make_publisher();
  const std::array subscribers{subscribe(kEvery), subscribe(kLatest),
                               subscribe(kLatest, 0, CUVIS_CUDA_SUBSCRIBE_SPIN)};
  for (const int expected : {0, int{CUVIS_CUDA_ERROR_CLOSED}}) {
    std::array waits{waiting_to_receive(subscribers[0]), waiting_to_receive(subscribers[1]),
                     waiting_to_receive(subscribers[2])};
    if (expected == 0) {
      send(publisher);
    } else {
      publisher.reset();
    }
    for (auto& wait : waits) CHECK(wait.get() == expected);
  }
}

TEST_CASE("channel: a free ends the calls that other threads are waiting in") {
  Sub unattached = subscribe(kEvery);
  auto wait = waiting_to_receive(unattached);
  unattached.reset();
  const auto has_ended = [](int kind) {
    // A thread that was slow to start finds the handle gone.
    return kind == CUVIS_CUDA_ERROR_CLOSED || kind == CUVIS_CUDA_ERROR_HANDLE;
  };
  CHECK(has_ended(wait.get()));

  Pub publisher = make_publisher(4);
  for (const uint32_t flags : {0U, uint32_t{CUVIS_CUDA_SUBSCRIBE_SPIN}}) {
    Sub attached = subscribe(kEvery, 0, flags);
    wait = waiting_to_receive(attached);
    attached.reset();
    CHECK(has_ended(wait.get()));
  }

  const std::array slots{acquire(publisher), acquire(publisher), acquire(publisher),
                         acquire(publisher)};
  const CUVIS_CUDA_PUBLISHER handle = publisher;
  wait = waiting_in([=] { return cuvis_cuda_publisher_acquire(handle, -1, Mem().out()); });
  auto for_subscribers =
      waiting_in([=] { return cuvis_cuda_publisher_wait_for_subscribers(handle, 1, -1); });
  publisher.reset();
  CHECK(has_ended(wait.get()));
  CHECK(has_ended(for_subscribers.get()));
  REQUIRE_OK(cuvis_cuda_mem_fill(slots[0], 0, 1, 1, kFrameBytes));
}

TEST_CASE("channel: threads that share a subscriber get each frame once between them") {
  constexpr uint64_t kFrames = 2000;
  Peer camera;
  REQUIRE(camera.publish() == "ok");
  const Sub subscriber = subscribe(kEvery, 4);
  const auto sum_of_sequences = [&] {
    uint64_t sum = 0;
    for (Mem frame; cuvis_cuda_subscriber_receive(subscriber, kLong, frame.out()) == status_ok;
         frame.reset()) {
      sum += label_of(frame).sequence;
    }
    return sum;
  };
  std::array<std::future<uint64_t>, 3> sums;
  for (auto& sum : sums) sum = std::async(std::launch::async, sum_of_sequences);
  CHECK(is_readable(subscriber, 0) == false);
  REQUIRE(camera.ask("send", kFrames) == "ok");
  REQUIRE(camera.ask("close") == "ok");
  CHECK(sums[0].get() + sums[1].get() + sums[2].get() == kFrames * (kFrames + 1) / 2);
}

TEST_CASE("channel: the file descriptor is readable just while a receive would give a frame") {
  Pub publisher = make_publisher();
  const Sub subscriber = subscribe(kEvery);
  send(publisher);
  CHECK(is_readable(subscriber, 0));
  Mem first = receive(subscriber, 0);
  CHECK_FALSE(is_readable(subscriber, kShort));
  send(publisher, 2);
  CHECK(is_readable(subscriber, kLong));
  const Mem second = receive(subscriber, 0);
  CHECK_FALSE(is_readable(subscriber, kShort));  // the quota is full
  first.reset();
  CHECK(is_readable(subscriber, kLong));
  CHECK(is_frame(receive(subscriber, 0), 3));
  CHECK_FALSE(is_readable(subscriber, kShort));
  publisher.reset();
  CHECK(is_readable(subscriber, kLong));
  CHECK_FAILS(try_receive(subscriber, 0), CLOSED, "has closed it");
  CHECK(is_readable(subscriber, 0));
}

TEST_CASE("channel: the file descriptor waits for the GPU to complete a frame") {
  NEEDS_CUDA();
  const Pub publisher = make_publisher();
  const Sub subscriber = subscribe(kEvery);
  send(publisher);
  HeldStream held;
  const Mem source = send_on(publisher, held.get());
  CHECK(is_readable(subscriber, kLong));
  const Mem first = receive(subscriber, 0);
  CHECK_FALSE(is_readable(subscriber, kShort));
  held.release();
  CHECK(is_readable(subscriber, kLong));
  CHECK(is_frame(receive(subscriber, 0), 2));
}

TEST_CASE("channel: a publisher that closes first lets the GPU complete its last frame") {
  NEEDS_CUDA();
  Pub publisher = make_publisher();
  const Sub subscriber = subscribe(kEvery);
  HeldStream held;
  const Mem source = send_on(publisher, held.get());
  auto closing = waiting_in([&] { return cuvis_cuda_publisher_free(publisher.out()); });
  held.release();
  CHECK(closing.get() == 0);
  CHECK(is_frame(receive(subscriber), 1));
  CHECK_FAILS(try_receive(subscriber), CLOSED, "has closed it");
}
