#include <csignal>
#include <ctime>
#include <filesystem>

#include "cli/channel.hpp"

namespace test {
namespace {

struct Run {
  Words recording(Words options = {}) const {
    options.insert(options.begin(), {"record", channel_name(), path});
    return options;
  }
  std::string header(int number) const {
    return path + "/frame-0000000" + std::to_string(number) + ".hdr";
  }
  cc::Buffer load(int number) const {
    return cc::Measurement::load(header(number), cc::kHostDevice).image();
  }
  // Fails the running case unless the folder holds whole cubes and nothing else.
  Words frames() const {
    const Words names = names_in(path);
    Words found;
    for (const auto& name : names) {
      if (!name.ends_with(".hdr")) continue;
      found.push_back(
          contents(cc::Measurement::load(path + "/" + name, cc::kHostDevice).image().get()));
    }
    REQUIRE_EQ(names.size(), 2 * found.size());
    return found;
  }

  TemporaryFolder folder;
  std::string path = folder / "new/run";
};

}  // namespace

TEST_CASE("record keeps wavelengths and header keys, and notes what each frame carried") {
  const Run run;
  Camera camera;
  camera.send(4);
  Process record(program(run.recording({"--json"})));
  camera.wait_for_subscriber();
  camera.send(1, {.timestamp_ns = 12345, .user_data = "a\n"});
  camera.send(1);
  camera.publisher.reset();
  const Outcome outcome = record.finish();
  CHECK_EQ(outcome.status, 0);
  CHECK_EQ(query(outcome.out, "d['frames'], d['bytes'], d['first'], d['last']"),
           "2 420 " + run.header(1) + " " + run.header(2));
  CHECK((run.frames() == frames_numbered({5, 6})));

  const cc::Buffer first = run.load(1);
  CHECK(first.description().wavelengths == frame_description().wavelengths);
  CHECK(first.metadata("sensor type") == "X20");
  CHECK(first.metadata("frame channel") == channel_name());
  CHECK(first.metadata("frame sequence") == "5");
  CHECK(first.metadata("frame timestamp") == "12345");
  CHECK(first.metadata("frame user data") == "610a");
  CHECK_FALSE(run.load(2).metadata("frame user data"));
  const Outcome date =
      test::run({"date", "+%s", "-d", first.metadata("frame published").value_or("?")});
  CHECK_LT(std::abs(std::stol(date.out) - std::time(nullptr)), 120);
}

TEST_CASE("record holds the publisher back rather than lose a frame") {
  const Run run;
  Camera camera(frame_description(), 4);
  Process record(program(run.recording()), with_fault("stopped at the first save"));
  camera.wait_for_subscriber();
  camera.send(1);
  await_stop(record);
  const auto sends_at_once = [&] {
    const std::string bytes = frame_bytes(camera.publisher.info().published + 1);
    return cuvis_cuda_publisher_publish_from(camera.publisher.get(), bytes.data(), bytes.size(), 0,
                                             nullptr) == status_ok;
  };
  while (sends_at_once()) REQUIRE_LE(camera.publisher.info().published, 4);
  record.signal(SIGCONT);
  camera.send(9 - camera.publisher.info().published);
  camera.publisher.reset();
  CHECK_EQ(record.finish().status, 0);
  CHECK((run.frames() == frames_numbered({1, 2, 3, 4, 5, 6, 7, 8, 9})));
}

TEST_CASE("Ctrl-C in a save leaves whole files of all the frames that were published before it") {
  for (const bool is_counting : {false, true}) {
    const Run run;
    const Camera camera;
    Process record(program(run.recording(is_counting ? Words{"--count=9"} : Words{})),
                   with_fault("stopped at the first save"));
    camera.wait_for_subscriber();
    camera.send(4);
    await_stop(record);
    record.signal(SIGINT);
    record.signal(SIGCONT);
    const Outcome outcome = record.finish();
    CHECK_EQ(outcome.status, is_counting ? 128 + SIGINT : 0);
    CHECK_HOLDS(outcome.out + outcome.err, is_counting ? "after 4 of 9" : "recorded     4 frames");
    CHECK((run.frames() == frames_numbered({1, 2, 3, 4})));
  }
}

TEST_CASE("Ctrl-C ends a recording whose publisher never pauses, and a killed one fails it") {
  const Cubes cubes(1);
  Process publish(cubes.publish({"--loop", "--fps=max"}));
  for (const bool kills_publisher : {false, true}) {
    const Run run;
    Process record(program(run.recording({"--json"})));
    await_file(run.header(3));
    kills_publisher ? publish.signal(SIGKILL) : record.signal(SIGINT);
    const Outcome outcome = record.finish();
    CHECK_EQ(outcome.status, kills_publisher ? 1 : 0);
    const size_t kept = run.frames().size();
    CHECK((run.frames() == Words(kept, frame_bytes(1))));
    if (kills_publisher) {
      CHECK_HOLDS(outcome.out, "killed or crashed (" + std::to_string(kept) + " whole frames kept");
    } else {
      CHECK_EQ(query(outcome.out, "d['frames']"), std::to_string(kept));
    }
  }
}

TEST_CASE("record --follow goes on with the publisher's successor") {
  const Run run;
  Process record(program(run.recording({"--follow", "--count=4"})));
  for (int publisher = 0; publisher < 2; ++publisher) {
    const Camera camera;
    camera.wait_for_subscriber();
    camera.send(2);
  }
  CHECK_EQ(record.finish().status, 0);
  CHECK((run.frames() == frames_numbered({1, 2, 1, 2})));
}

TEST_CASE("record never writes over an earlier recording, or into another recorder's folder") {
  const Run run;
  const Camera camera;
  Process first(program(run.recording({"--count=2"})));
  camera.wait_for_subscriber();
  CHECK_REFUSED(test::run(program(run.recording({"--append"}))), 1, "another process is recording");
  camera.send(2);
  CHECK_EQ(first.finish().status, 0);
  CHECK_REFUSED(test::run(program(run.recording())), 1, "holds an earlier recording");

  REQUIRE(eventually([&] { return camera.publisher.info().subscribers == 0; }));
  Process second(program(run.recording({"--append"})));
  camera.wait_for_subscriber();
  camera.send(1);
  await_file(run.header(3));
  CHECK((run.frames() == frames_numbered({1, 2, 3})));
  run.folder.write("new/run/frame-00000004.hdr", "a stranger's");
  camera.send(1);
  const Outcome outcome = second.finish();
  CHECK_EQ(outcome.status, 1);
  CHECK_HOLDS(outcome.err, "frame-00000004.hdr appeared");
  CHECK_EQ(read_file(run.header(4)), "a stranger's");
}

TEST_CASE("a full disk ends a recording with an error that counts the whole frames") {
  const Run run;
  const Camera camera;
  Process record(program(run.recording({"--json"})), with_fault("disk holds two cubes"));
  camera.wait_for_subscriber();
  camera.send(30);
  const Outcome outcome = record.finish();
  CHECK_EQ(outcome.status, 1);
  CHECK_EQ(query(outcome.out, "d['error']['kind']"), "system");
  CHECK_HOLDS(outcome.err, "No space left on device");
  CHECK_HOLDS(outcome.err, "(2 whole frames kept in " + run.path + ")");
  CHECK((run.frames() == frames_numbered({1, 2})));
}

TEST_CASE("with its output closed record keeps its files, and says that it cannot report") {
  const Run run;
  const Camera camera;
  Process record(program_in_shell("exec \"$@\" >&-", run.recording({"--count=2"})));
  camera.wait_for_subscriber();
  camera.send(2);
  const Outcome outcome = record.finish();
  CHECK_EQ(outcome.status, 1);
  CHECK_HOLDS(outcome.err, "cannot write to standard output");
  CHECK((run.frames() == frames_numbered({1, 2})));
}

TEST_CASE("a publisher's text cannot forge a key of a recording") {
  const auto recorded = [](const Run& run, const std::string& key, const std::string& value) {
    const Camera camera({frame_description().geometry, {}, {{key, value}}});
    Process record(program(run.recording({"--count=1"})));
    camera.wait_for_subscriber();
    camera.send(1);
    return record.finish();
  };
  const Run run;
  const Outcome refused = recorded(run, "note\x1b[2J", "a\nbands = 9");
  CHECK_EQ(refused.status, 1);
  CHECK_HOLDS(refused.err, "cannot be saved");
  CHECK_FALSE(holds(refused.err, "\x1b"));
  CHECK_EQ(recorded(run, "frame sequence", "99").status, 0);
  CHECK(run.load(1).metadata("frame sequence") == "1");
}

TEST_CASE("record refuses a folder that it cannot make, and leaves none that it did not use") {
  const Run run;
  CHECK_REFUSED(test::run(program({"record", channel_name(), run.folder.write("file", "")})), 1,
                "cannot create");
  CHECK_REFUSED(test::run(program({"record", "a b", run.path})), 1, "name");
  CHECK_FALSE(std::filesystem::exists(run.path));
}

}  // namespace test
