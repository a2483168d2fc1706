#include "cli/channel.hpp"

namespace test {

TEST_CASE("what publish streams is recorded whole and watched, through every backend") {
  const Cubes cubes(3);
  for (const int backend : backends()) {
    const TemporaryFolder folder;
    Process record(program({"record", channel_name(), folder / "run", "--json"}));
    Process watch(program({"watch", channel_name(), "--png", folder / "x.png"}));
    const Outcome published = run(cubes.publish(
        {"--backend", backend_word(backend), "--wait=2", "--count=30", "--fps=max", "--json"}));
    REQUIRE_MESSAGE(published.status == 0, published.err);
    CHECK_EQ(query(published.out, "d['frames'], d['backend'], d['device']"),
             "30 " + backend_word(backend) + " " + device_word());

    const Outcome recorded = record.finish();
    REQUIRE_MESSAGE(recorded.status == 0, recorded.err);
    const Words names = names_in(folder / "run");
    REQUIRE_EQ(names.size(), 60);
    for (uint64_t frame = 0; frame < 30; ++frame) {
      CHECK((read_file(folder / "run/" + names[2 * frame + 1]) == frame_bytes(frame % 3 + 1)));
    }
    const Outcome watched = watch.finish();
    REQUIRE_MESSAGE(watched.status == 0, watched.err);
    CHECK_EQ(read_png(folder / "x.png").width, 7);
  }
}

TEST_CASE("publishing a recording repeats its timestamps and user data") {
  uint64_t timestamp = 0;
  SUBCASE("the least") {}
  SUBCASE("the greatest") { timestamp = UINT64_MAX; }
  const TemporaryFolder folder;
  const std::string user_data("}\nbands = 9\0\xff", 13);
  {
    const Camera camera;
    Process record(program({"record", channel_name(), folder.path(), "--count=1"}));
    camera.wait_for_subscriber();
    camera.send(1, {.timestamp_ns = timestamp, .user_data = user_data});
    REQUIRE_EQ(record.finish().status, 0);
  }
  const cc::Subscriber subscriber(channel_name(), {.policy = cc::Policy::kEvery});
  output_of({"publish", channel_name(), folder / "frame-00000001.hdr", "--wait=1", "--device",
             device_word()});
  const cc::Buffer frame = subscriber.receive(kLongWait);
  CHECK_EQ(frame_info(frame).timestamp_ns, timestamp);
  CHECK_EQ(frame_info(frame).user_data, user_data);
  CHECK(frame.description().metadata == frame_description().metadata);
  CHECK((contents(frame.get()) == frame_bytes(1)));
}

}  // namespace test
