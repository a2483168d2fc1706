// A publisher that makes its offer, and whose slots are gone when the subscriber opens them.
#include <future>

#include "channel/channels.hpp"
#include "support/raw_socket.hpp"

using namespace test;

namespace {

// What is left of a killed publisher until the kernel has closed its last socket.
class Remains {
 public:
  Remains() {
    Peer camera;
    REQUIRE(camera.publish() == "ok");
    const File visit = raw_channel_socket(connect, channel());
    greeting_ = receive_raw(visit);
    offer_ = receive_raw(visit, &board_);
    camera.kill();
  }

  void listen_again() {
    listener_ = raw_channel_socket(bind, channel());
    REQUIRE(listen(listener_, 8) == 0);
  }

  void stop_listening() { listener_ = File(); }

  File next_guest() const { return File(accept(listener_, nullptr, nullptr)); }

  File offer_to(File guest) const {
    CHECK(send_raw(guest, greeting_));
    CHECK(send_raw(guest, offer_, {board_}));
    return guest;
  }

 private:
  std::string greeting_;
  std::string offer_;
  File board_;
  File listener_;
};

CUVIS_STATUS try_in_a_hurry(Sub& subscriber) {
  const cuvis_cuda_subscriber_options_t options{
      .struct_size = sizeof options, .policy = kEvery, .timeout_ms = 500};
  return cuvis_cuda_subscriber_create(channel(), &options, subscriber.out());
}

void check_successor_reaches(const Sub& subscriber) {
  const Pub successor = make_publisher();
  REQUIRE(eventually([&] { return status_of(successor).subscribers == 1; }));
  send(successor);
  CHECK(is_frame(receive(subscriber), 1));
}

}  // namespace

TEST_CASE("channel: an attach that a slowly dying publisher outlasts is a timeout") {
  Remains remains;
  remains.listen_again();
  const auto served =
      std::async(std::launch::async, [&] { return remains.offer_to(remains.next_guest()); });
  Sub subscriber;
  CHECK_FAILS(try_in_a_hurry(subscriber), TIMEOUT, "did not answer in time");
}

TEST_CASE("channel: an attach need not wait for a dead publisher's last socket") {
  Remains remains;
  remains.listen_again();
  const auto served = std::async(std::launch::async, [&] {
    File guest = remains.next_guest();
    remains.stop_listening();
    return remains.offer_to(std::move(guest));
  });
  Sub subscriber;
  REQUIRE_OK(try_in_a_hurry(subscriber));
  served.wait();
  check_successor_reaches(subscriber);
}

TEST_CASE("channel: a waiting subscriber outlasts a publisher that takes seconds to die") {
  Remains remains;
  const Sub early = subscribe(kEvery);
  remains.listen_again();
  const File guest = remains.offer_to(remains.next_guest());
  CHECK_FAILS(try_receive(early, 1500), TIMEOUT, "no publisher yet");
  remains.stop_listening();
  check_successor_reaches(early);
}

TEST_CASE("channel: slots out of reach are an error while their publisher still answers") {
  Remains remains;
  remains.listen_again();
  const auto served = std::async(std::launch::async, [&] {
    return std::array{remains.offer_to(remains.next_guest()),
                      remains.offer_to(remains.next_guest())};
  });
  Sub subscriber;
  CHECK_FAILS(try_in_a_hurry(subscriber), UNREACHABLE, "no one listens");
}
