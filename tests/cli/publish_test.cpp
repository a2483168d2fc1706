#include <csignal>
#include <filesystem>

#include "cli/channel.hpp"

namespace test {
namespace {

cc::Subscriber take_every_frame() {
  return cc::Subscriber(channel_name(), {.policy = cc::Policy::kEvery});
}

}  // namespace

TEST_CASE("publish sends each file once and in order, with the description, and ends") {
  const Cubes cubes(3);
  Process publish(cubes.publish({"--wait", "1", "--slots", "5"}));
  await_channel();
  CHECK_EQ(cc::channel_info(channel_name()).slots, 5);
  const cc::Subscriber subscriber = take_every_frame();
  const cc::Description first = subscriber.receive(kLongWait).description();
  CHECK(first.wavelengths == frame_description().wavelengths);
  CHECK(first.metadata == frame_description().metadata);
  CHECK((frames_until_end(subscriber) == frames_numbered({2, 3})));
  const Outcome outcome = publish.finish();
  CHECK_EQ(outcome.status, 0);
  CHECK_HOLDS(outcome.out, "published    3 frames in ");
}

TEST_CASE("publish goes round the files for --count, whether or not they stay on the device") {
  const Cubes cubes(3);
  for (const std::string cache : {"0", "1"}) {
    const cc::Subscriber subscriber = take_every_frame();
    Process publish(cubes.publish({"--wait=1", "--count=7", "--fps=max", "--cache", cache}));
    CHECK((frames_until_end(subscriber) == frames_numbered({1, 2, 3, 1, 2, 3, 1})));
    CHECK_EQ(publish.finish().status, 0);
  }
}

TEST_CASE("publish holds only the files that fit its cache, and reads the others in their turn") {
  Cubes cubes(0);
  for (const std::string name : {"a", "b", "c"}) {
    cubes.folder.write(name + ".raw", std::string(400'000, name[0]));
    cubes.headers.push_back(cubes.folder.write(
        name + ".hdr", "ENVI\nsamples = 1000\nlines = 400\nbands = 1\ndata type = 1\n"));
  }
  Process publish(cubes.publish({"--wait=1", "--fps=max", "--cache=1"}));
  await_channel();
  for (const auto& header : cubes.headers) std::filesystem::remove(header);
  CHECK((frames_until_end(take_every_frame()) ==
         Words{std::string(400'000, 'a'), std::string(400'000, 'b')}));
  const Outcome outcome = publish.finish();
  CHECK_EQ(outcome.status, 1);
  CHECK_HOLDS(outcome.err, "c.hdr");
  CHECK_HOLDS(outcome.err, "(after 2 frames)");
}

TEST_CASE("publish sends no frame before its time") {
  const Cubes cubes(1);
  Process publish(cubes.publish({"--wait=1", "--count=6", "--fps=20"}));
  await_channel();
  const auto before = std::chrono::steady_clock::now().time_since_epoch();
  const cc::Subscriber subscriber = take_every_frame();
  for (int frame = 0; frame < 6; ++frame) {
    CHECK_GE(frame_info(subscriber.receive(kLongWait)).published_ns,
             (before + frame * std::chrono::milliseconds(50)).count());
  }
}

TEST_CASE("publish --loop ends with 0 at a signal, even while a subscriber holds it back") {
  const Cubes cubes(1);
  for (const int signal : {SIGINT, SIGTERM}) {
    const cc::Subscriber subscriber = take_every_frame();
    Process publish(cubes.publish({"--loop", "--wait=1", "--fps=max", "--json"}));
    for (int frame = 0; frame < 15; ++frame) subscriber.receive(kLongWait);
    publish.signal(signal);
    const Outcome outcome = publish.finish();
    CHECK_EQ(outcome.status, 0);
    CHECK_EQ(query(outcome.out, "d['frames']"),
             std::to_string(15 + frames_until_end(subscriber).size()));
  }
}

TEST_CASE("Ctrl-C cancels a publish that has frames to go, however long the next would take") {
  const Cubes cubes(2);
  const cc::Subscriber subscriber = take_every_frame();
  Process publish(cubes.publish({"--wait=1", "--fps=0.001"}));
  subscriber.receive(kLongWait);
  publish.signal(SIGINT);
  const Outcome outcome = publish.finish();
  CHECK_EQ(outcome.status, 128 + SIGINT);
  CHECK_HOLDS(outcome.err, "interrupted (after 1 frame)");
}

TEST_CASE("publish gives up at --timeout on a subscriber that does not come, or is stuck") {
  const Cubes cubes(1);
  CHECK_EQ(query(run(cubes.publish({"--wait=1", "--timeout=0.2", "--json"})).out,
                 "*d['error'].values()"),
           "timeout waited 0.2 s for 1 subscriber (after 0 frames)");
  Process publish(cubes.publish({"--loop", "--fps=100", "--timeout=0.2"}));
  const cc::Subscriber stuck = take_every_frame();
  const Outcome outcome = publish.finish();
  CHECK_EQ(outcome.status, 1);
  CHECK_HOLDS(outcome.err, "a subscriber that takes every frame and is behind");
}

TEST_CASE("publish refuses a file that is missing or does not match, before its first frame") {
  const Cubes cubes(3);
  const auto outcome = [&](const std::string& cache) {
    return run(cubes.publish({"--cache", cache, "--wait=1"}));
  };
  for (const std::string cache : {"0", "1"}) {
    cubes.folder.write("3.hdr", "ENVI\nsamples = 12\nlines = 10\nbands = 1\ndata type = 1\n");
    CHECK_REFUSED(outcome(cache), 1, "3.hdr: the image is 12 x 10 x 1 uint8, and ");
    std::filesystem::remove(cubes.headers[2]);
    CHECK_REFUSED(outcome(cache), 1, "3.hdr");
  }
  const std::string same_size = "ENVI\nbands = 3\ndata type = 12\ninterleave = bip\n";
  cubes.folder.write("3.hdr", same_size + "samples = 5\nlines = 7\n");
  CHECK_REFUSED(outcome("1"), 1, "3.hdr: the image is 5 x 7 x 3 uint16");
  cubes.folder.write("3.hdr", same_size + "samples = 7\nlines = 5\nwavelength = {460, 580, 640}\n");
  CHECK_REFUSED(outcome("1"), 1, "3.hdr: the wavelengths differ");
  CHECK_EQ(query(run(cubes.publish({"--json"})).out, "d['error']['kind']"), "mismatch");
}

TEST_CASE("publish refuses in its turn a file that has changed since it was checked") {
  const Cubes cubes(3);
  Process publish(cubes.publish({"--cache=0", "--fps=max", "--wait=1"}));
  await_channel();
  cubes.folder.write("3.hdr", "ENVI\nsamples = 12\nlines = 10\nbands = 1\ndata type = 1\n");
  CHECK((frames_until_end(take_every_frame()) == frames_numbered({1, 2})));
  const Outcome outcome = publish.finish();
  CHECK_EQ(outcome.status, 1);
  CHECK_HOLDS(outcome.err, "3.hdr: the image is 12 x 10 x 1 uint8");
  CHECK_HOLDS(outcome.err, "7 x 5 x 3 uint16 (after 2 frames)");
}

TEST_CASE("publish refuses a recording whose notes are damaged") {
  const Cubes cubes(1);
  for (const std::string& note :
       Words{"frame timestamp = -1", "frame user data = abc", "frame user data = 0x",
             "frame user data = " + std::string(1026, '0')}) {
    cubes.write(1, note + "\n");
    CHECK_REFUSED(run(cubes.publish({})), 1, note.substr(0, note.find(" =")));
  }
}

TEST_CASE("publish says if no one listens") {
  const Outcome outcome = run(Cubes(1).publish({}));
  CHECK_EQ(outcome.status, 0);
  CHECK_HOLDS(outcome.err, "no subscriber");
}

TEST_CASE("publish refuses a name that is in use or malformed") {
  const Cubes cubes(1);
  const Camera camera;
  CHECK_REFUSED(run(cubes.publish({})), 1, channel_name());
  CHECK_EQ(query(run(cubes.publish({"--json"})).out, "d['error']['kind']"), "in_use");
  const Outcome outcome = run(program({"publish", "a\x1b[2J", cubes.headers[0], "--device=host"}));
  CHECK_REFUSED(outcome, 1, "name");
  CHECK_FALSE(holds(outcome.err, "\x1b"));
}

TEST_CASE("without a GPU publish chooses the host device and says so") {
  const Cubes cubes(1);
  const Outcome outcome = run(program({"publish", channel_name(), cubes.headers[0], "--json"}),
                              {"CUDA_VISIBLE_DEVICES=-1"});
  CHECK_EQ(query(outcome.out, "d['device'], d['frames'], d['fps']"), "host 1 None");
  CHECK_HOLDS(outcome.err, "No GPU, so the host device stands in");
}

}  // namespace test
