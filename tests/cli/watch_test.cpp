#include <csignal>
#include <filesystem>

#include "cli/channel.hpp"

namespace test {
namespace {

Words watching(Words options) {
  options.insert(options.begin(), {"watch", channel_name()});
  return options;
}

// What `open --png` draws of the same cube.
std::string picture_of(uint64_t number) {
  const TemporaryFolder folder;
  const auto cube = cc::allocate_image(device(), frame_description(), frame_bytes(number).data());
  output_of({"open", Exported(cube.get()).token, "--png", folder / "x.png"});
  return read_file(folder / "x.png");
}

}  // namespace

TEST_CASE("watch waits for a publisher, prints plain lines, and sums up when the channel ends") {
  Process watch(program_with_notes(watching({"--interval=0.01"})));
  CHECK_EQ(watch.read_line(), "Waiting for a publisher of " + channel_name() + ".");
  Camera camera;
  camera.wait_for_subscriber();
  camera.send(1);
  // If the publisher takes over a second to start, a note that it does not answer comes first.
  CHECK_HOLDS(read_until(watch, "Receiving "), "Receiving 7 x 5 x 3 uint16");
  read_until(watch, "frame 1: nothing new for ");
  camera.send(1);
  const std::string reading = read_until(watch, "frame 2: ");
  CHECK_HOLDS(reading, " fps, latency ");
  CHECK(reading.ends_with(", 0 missed"));
  CHECK_FALSE(holds(reading, "\r"));
  camera.publisher.reset();
  const Outcome outcome = watch.finish();
  CHECK_EQ(outcome.status, 0);
  CHECK_HOLDS(outcome.out, "received     2 frames, 0 missed\nrate ");
}

TEST_CASE("a stopped watch holds no one back, and then counts its misses and its delay") {
  const Camera camera;
  camera.send(1);
  Process watch(program(watching({"--json", "--count=2", "--interval=0.01"})));
  CHECK_EQ(query(watch.read_line() + "\n", "d['reading']['sequence'], d['reading']['fps']"),
           "1 None");
  watch.signal(SIGSTOP);
  await_stop(watch);
  camera.send(50);
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  watch.signal(SIGCONT);
  CHECK_EQ(query(read_until(watch, "\"name\"") + "\n",
                 "d['frames'], d['missed'], 50e3 <= d['median_latency_us'] < 120e6, "
                 "d['image']['header']"),
           "2 49 True {'sensor type': 'X20'}");
  CHECK_EQ(watch.finish().status, 0);
}

TEST_CASE("watch counts the misses before its first frame, but not frames older than itself") {
  const Camera camera;
  const Words one_frame = watching({"--json", "--count=1"});
  Process watch(program(one_frame));
  camera.wait_for_subscriber();
  watch.signal(SIGSTOP);
  await_stop(watch);
  camera.send(30);
  watch.signal(SIGCONT);
  CHECK_EQ(query(watch.finish().out, "d['frames'], d['missed'], d['fps']"), "1 29 None");
  CHECK_EQ(query(output_of(one_frame), "d['frames'], d['missed']"), "1 0");
}

TEST_CASE("watch gives the publisher's rate by the frames' own times") {
  const Camera camera;
  const cc::Subscriber witness(channel_name());
  const auto send = [&](uint64_t frames) {
    camera.send(frames);
    return frame_info(witness.receive(kLongWait)).published_ns;
  };
  const uint64_t first = send(1);
  Process watch(program_with_notes(watching({"--json", "--spin"})));
  read_until(watch, "Receiving");
  const uint64_t last = send(20);
  read_until(watch, "\"sequence\": 21");
  watch.signal(SIGINT);
  CHECK_EQ(query(read_until(watch, "\"name\"") + "\n",
                 "round(d['fps'] * " + std::to_string(last - first) + "e-9, 6)"),
           "20.0");
  CHECK_EQ(watch.finish().status, 0);
}

TEST_CASE("on a terminal watch redraws one line") {
  const Camera camera;
  camera.send(1);
  Words command = program(watching({"--interval=0.01", "--timeout=2"}));
  command.insert(command.begin(), {"python3", "-c", "import pty, sys; pty.spawn(sys.argv[1:])"});
  Process terminal(command);
  read_until(terminal, "Receiving");
  const std::string line = terminal.read_line();
  CHECK_HOLDS(line, "\rframe 1: nothing new for ");
  CHECK_HOLDS(line, "   \rcuvis-cuda: no frame came from ");
}

TEST_CASE("watch replaces its picture whole, and ends with the last frame's") {
  const TemporaryFolder folder;
  const std::string path = folder / "live.png";
  Camera camera;
  camera.send(1);
  Process watch(program(watching({"--png", path, "--interval=1000"})));
  await_file(path);
  std::filesystem::create_hard_link(path, folder / "first.png");
  camera.send(8);
  camera.publisher.reset();
  CHECK_HOLDS(watch.finish().out, "picture      " + path + ", 7 x 5");
  CHECK((read_file(folder / "first.png") == picture_of(1)));
  CHECK((read_file(path) == picture_of(9)));
  CHECK(names_in(folder.path()) == Words{"first.png", "live.png"});
}

TEST_CASE("watch keeps its picture up to date while frames pour in") {
  const TemporaryFolder folder;
  const std::string path = folder / "live.png";
  const Camera camera;
  Process watch(
      program_in_shell("exec \"$@\" >/dev/null", watching({"--png", path, "--interval=0.001"})));
  camera.wait_for_subscriber();
  camera.send(2000);
  const std::string last = picture_of(2000);
  await_file(path);
  CHECK(eventually([&] { return read_file(path) == last; }));
  watch.signal(SIGTERM);
  CHECK_EQ(watch.finish().status, 0);
}

TEST_CASE("watch fails if its picture or its output cannot be written") {
  const TemporaryFolder folder;
  CHECK_REFUSED(run(program(watching({"--png", folder / "absent/x.png"}))), 1, "absent/x.png");
  const Camera camera;
  camera.send(1);
  const Outcome full = run(program(watching({"--png", folder / "x.png"})), with_fault("full disk"));
  CHECK_EQ(full.status, 1);
  CHECK_HOLDS(full.err, "x.png: No space left");
  CHECK(names_in(folder.path()).empty());
  for (const std::string script : {"\"$@\" >&-", "\"$@\" | head -n 1"}) {
    CHECK_HOLDS(run(program_in_shell(script, watching({"--interval=0.01"}))).err,
                "cannot write to standard output");
  }
}

TEST_CASE("watch outlasts a stopped publisher, and fails if it dies short of --count") {
  const Cubes cubes(1);
  Process publish(cubes.publish({"--loop", "--fps=100"}));
  await_channel();
  publish.signal(SIGSTOP);
  await_stop(publish);
  Process watch(program_with_notes(watching({"--count=1000000", "--json"})));
  CHECK_HOLDS(watch.read_line(), "does not answer; waiting for it");
  publish.signal(SIGCONT);
  read_until(watch, "\"reading\"");
  publish.signal(SIGKILL);
  CHECK_EQ(query(read_until(watch, "\"error\"") + "\n", "d['error']['kind']"), "closed");
  CHECK_EQ(watch.finish().status, 1);
}

TEST_CASE("watch with no publisher ends at Ctrl-C or at --timeout") {
  Process watch(program_with_notes(watching({"--json"})));
  watch.read_line();
  watch.signal(SIGINT);
  const Outcome outcome = watch.finish();
  CHECK_EQ(outcome.status, 0);
  CHECK_EQ(query(outcome.out, "d['frames'], d['fps'], d['image']"), "0 None None");
  CHECK_EQ(query(run(program(watching({"--timeout=0.1", "--json"}))).out, "d['error']['kind']"),
           "timeout");
}

TEST_CASE("watch is refused a malformed name, and a channel with too few slots") {
  CHECK_REFUSED(run(program({"watch", "a/b"})), 1, "a/b");
  const Camera camera(frame_description(), 4);
  const cc::Subscriber first(channel_name());
  CHECK_REFUSED(run(program(watching({}))), 1, "slots");
}

TEST_CASE("watch fails if its publisher is killed, and with --follow goes on") {
  const Cubes cubes(1);
  Process publish(cubes.publish({"--loop", "--fps=100"}));
  Process once(program_with_notes(watching({})));
  Process following(program_with_notes(watching({"--follow"})));
  for (Process* watch : {&once, &following}) read_until(*watch, "Receiving");
  publish.signal(SIGKILL);
  read_until(once, "killed or crashed");
  CHECK_EQ(once.finish().status, 1);
  read_until(following, "Waiting for a publisher");
  following.signal(SIGTERM);
  CHECK_EQ(following.finish().status, 0);
}

TEST_CASE("SIGHUP ends watch as SIGTERM does, and leaves only the picture") {
  const TemporaryFolder folder;
  const Camera camera;
  camera.send(1);
  Process watch(program(watching({"--png", folder / "x.png", "--interval=0.001"})));
  await_file(folder / "x.png");
  camera.send(1);
  watch.signal(SIGHUP);
  CHECK_EQ(watch.finish().status, 0);
  CHECK((names_in(folder.path()) == Words{"x.png"}));
}

TEST_CASE("watch outlives its terminal under nohup") {
  const Camera camera;
  Process watch(program_in_shell("exec nohup \"$@\"", watching({"--count=1"})));
  camera.wait_for_subscriber();
  watch.signal(SIGHUP);
  camera.send(1);
  CHECK_EQ(watch.finish().status, 0);
}

}  // namespace test
