#include <csignal>
#include <cstdlib>

#include "cli/channel.hpp"

namespace test {
namespace {

constexpr uint64_t kLineBytes = uint64_t{7} * 3 * 2;

uint64_t lines_in(const std::string& scan) {
  return cc::Measurement::load(scan, cc::kHostDevice).image().geometry().height;
}

}  // namespace

TEST_CASE("cubes that play as lines are recorded as one scan, which replays into the same") {
  const Cubes cubes(3);
  const TemporaryFolder folder;
  const std::string all = frame_bytes(1) + frame_bytes(2) + frame_bytes(3);
  Process first(program({"record", channel_name(), folder / "a", "--json"}));
  CHECK_HOLDS(run(cubes.publish({"--as-lines", "--wait=1"})).out, "published    15 lines in ");
  CHECK_EQ(query(first.finish().out, "d['frames'], d['first'], d['image']['height']"),
           "15 " + folder / "a/scan.hdr None");
  CHECK((read_file(folder / "a/scan.raw") == all));

  Process second(program({"record", channel_name(), folder / "b"}));
  output_of({"publish", channel_name(), folder / "a", "--wait=1", "--device", device_word()});
  CHECK_HOLDS(second.finish().out, "recorded     15 lines, 630 B\nscan         ");
  CHECK((read_file(folder / "b/scan.raw") == all));
  CHECK_EQ(read_file(folder / "b/scan.hdr"), read_file(folder / "a/scan.hdr"));
}

TEST_CASE("lines pass through the conversion's options as a cube does") {
  const Cubes cubes(1);
  const Words options{"--lines=2-4", "--columns=3-", "--bands=3,1", "--scale=0.5", "--layout=bil"};
  Words convert{"convert", cubes.headers[0], cubes.folder / "out.hdr", "--device=host"};
  convert.insert(convert.end(), options.begin(), options.end());
  output_of(convert);
  Words publish = cubes.publish(options);
  publish.insert(publish.end(), {"--as-lines", "--wait=1"});
  Process process(publish);
  const cc::Subscriber subscriber(channel_name(), {.policy = cc::Policy::kEvery, .window = 3});
  CHECK((frames_until_end(subscriber) == Words{read_file(cubes.folder / "out.raw")}));
  CHECK_EQ(process.finish().status, 0);
}

TEST_CASE("after a kill at any moment the scan opens, with GDAL too, and holds the lines so far") {
  const Cubes cubes(1);
  const Process publish(cubes.publish({"--as-lines", "--loop", "--fps=max"}));
  for (int delay = 0; delay < 6; ++delay) {
    const TemporaryFolder folder;
    const std::string scan = folder / "scan.hdr";
    Process record(program({"record", channel_name(), folder.path()}));
    await_file(scan);
    std::this_thread::sleep_for(std::chrono::milliseconds(delay * delay));
    const uint64_t seen = lines_in(scan);
    record.signal(SIGKILL);
    record.finish();

    const uint64_t lines = lines_in(scan);
    CHECK_GE(lines, seen);
    const std::string data = read_file(folder / "scan.raw");
    const std::string cube = frame_bytes(1);
    const uint64_t start = cube.find(data.substr(0, kLineBytes));
    std::string expected = cube.substr(start);
    while (expected.size() < data.size()) expected += cube;
    CHECK(expected.starts_with(data));
    CHECK_EQ(cc::Player("killed-" + channel_name(), device(), {folder.path()}).info().length,
             lines);
    if (delay != 5) continue;
    SKIP_UNLESS(is_installed("gdalinfo"), "needs GDAL");
    CHECK_HOLDS(run({"gdalinfo", folder / "scan.raw"}).out, "Size is 7, " + std::to_string(lines));
  }
}

TEST_CASE("watch draws the newest lines as a waterfall, and counts lines") {
  const Cubes cubes(2);
  const TemporaryFolder folder;
  for (const uint32_t window : {5U, 256U}) {
    Words command{"watch", channel_name(), "--png", folder / "x.png", "--json"};
    if (window == 5) command.emplace_back("--window=5");
    Process watch(program_with_notes(command));
    REQUIRE_EQ(run(cubes.publish({"--as-lines", "--wait=1", "--count=300", "--fps=max"})).status,
               0);
    CHECK_EQ(query(read_until(watch, "\"name\"") + "\n",
                   "d['frames'] + d['missed'], d['picture']['height']"),
             "300 " + std::to_string(window));
    if (window != 5) continue;
    const auto last = cc::allocate_image(device(), frame_description(), frame_bytes(2).data());
    output_of({"open", Exported(last.get()).token, "--png", folder / "last.png"});
    CHECK((read_file(folder / "x.png") == read_file(folder / "last.png")));
  }
}

TEST_CASE("list tells line, live and measurement channels apart") {
  const TemporaryFolder folder;
  setenv("CUVIS_CUDA_SOCKET_DIR", folder.path().c_str(), 1);
  const Cubes cubes(1);
  const Process publish(cubes.publish({"--as-lines", "--live", "--wait=1"}));
  await_channel();
  const auto model = cc::Measurement::create();
  for (const char* key : {"cube", "pan"}) {
    model.put(key, cc::allocate_image(device(), frame_description()));
  }
  const auto camera = cc::Publisher::like("x20", device(), model);
  const std::string table = output_of({"list"});
  CHECK_HOLDS(table, "  live lines          7 x lines x 3 uint16  ");
  CHECK_HOLDS(table, "  frames of 2 images  7 x 5 x 3 uint16  ");
  CHECK_EQ(query(output_of({"list", "--json"}),
                 "[(c['lines'], c['live'], c['images']) for c in d['channels']]"),
           "[(True, True, 1), (False, False, 2)]");
}

}  // namespace test
