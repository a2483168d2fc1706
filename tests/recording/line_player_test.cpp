#include <filesystem>

#include "recording/recordings.hpp"

namespace test {
namespace {

// "SEQUENCE+HEIGHT-MISSED@TIMESTAMP" for each window. It checks their bytes against the timestamps.
std::string windows_played(const Words& paths, const cc::PlayerOptions& options = kAtOnce) {
  const cc::Player player(belt_name(), device(), paths, options);
  const cc::Subscriber subscriber = subscribe(4);
  std::string summary;
  while (const cc::Buffer window = subscriber.next(kPatience)) {
    const cc::FrameInfo info = frame_info(window);
    summary += std::to_string(info.sequence) + "+" + std::to_string(window.geometry().height) +
               "-" + std::to_string(info.missed) + "@" + std::to_string(info.timestamp_ns) + " ";
    std::string expected;
    for (const uint64_t number : line_timestamps(window)) expected += Lines{}.bytes(number);
    CHECK((contents(window.get()) == expected));
    CHECK(window.description().metadata == Lines{}.description().metadata);
  }
  CHECK(player.wait(kPatience));
  return summary;
}

}  // namespace

TEST_CASE("recording: a scan replays as a line channel, and no window spans a gap or a restart") {
  const Lines lines;
  const TemporaryFolder folder;
  {
    const cc::Publisher belt = lines.open();
    const cc::Recorder recorder(belt_name(), folder.path());
    lines.send(belt, 0, 6);
    lines.send(belt, 10, 3, {.user_data = "belt", .missed = 4});
    recorder.stop();
  }
  lines.record(folder.path(), 30, 2);
  for (const std::string& path : {folder.path(), folder / "scan.hdr"}) {
    CHECK_EQ(windows_played({path}), "1+4-0@0 5+2-0@4 11+3-4@10 15+2-1@30 ");
  }
  cc::PlayerOptions part = kAtOnce;
  part.first_line = 1;
  part.lines = 3;
  part.count = 5;
  CHECK_EQ(windows_played({folder.path()}, part), "1+4-0@1 5+1-0@2 ");

  const cc::Player player(belt_name(), device(), {folder.path()}, kAtOnce);
  const cc::Subscriber subscriber = subscribe();
  for (int line = 0; line < 6; ++line) subscriber.receive(kPatience);
  CHECK_EQ(frame_info(subscriber.receive(kPatience)).user_data, "belt");
}

TEST_CASE("recording: a scan replays at its recorded pace, but does not wait long at a restart") {
  const TemporaryFolder folder;
  Lines{}.record(folder.path(), 0, 4);
  folder.write("scan.csv",
               "# cuvis_cuda line table version 1\n"
               "line,sequence,missed,restarts,timestamp_ns,published_ns,user_data\n"
               "0,1,0,0,0,5000000000,\n1,2,0,0,1,5030000000,\n2,3,0,0,2,5150000000,\n"
               "3,1,0,1,3,9000000000000,\n");
  const cc::Player player(belt_name(), device(), {folder.path()}, {.subscribers = 1});
  const auto before = std::chrono::steady_clock::now().time_since_epoch();
  const cc::Subscriber subscriber = subscribe();
  for (const int milliseconds : {0, 30, 150, 1150}) {
    CHECK_GE(frame_info(subscriber.receive(kPatience)).published_ns,
             (before + std::chrono::milliseconds(milliseconds)).count());
  }
}

TEST_CASE("recording: float16 lines are stored as float32, and replay as they were") {
  const TemporaryFolder folder;
  const Lines halves{1, cc::Format::kFloat16};
  const std::vector<uint16_t> values{0x3C00, 0xC000, 0x3555, 0x0001, 0x7BFF, 0x0000};
  {
    const cc::Publisher belt = halves.open();
    const cc::Recorder recorder(belt_name(), folder.path());
    belt.publish_from(values.data(), 12);
    recorder.stop();
  }
  const auto stored = cc::Measurement::load(folder / "scan.hdr", cc::kHostDevice).image();
  CHECK_EQ(cc::download<float>(stored)[4], 65504);
  const cc::Player player(belt_name(), device(), {folder.path()}, kAtOnce);
  const cc::Buffer window = subscribe(2).receive(kPatience);
  CHECK(window.geometry().format == cc::Format::kFloat16);
  CHECK((contents(window.get()) == std::string(reinterpret_cast<const char*>(values.data()), 12)));
}

TEST_CASE(
    "recording: cubes of any interleave and height play as lines, in blocks that they do not "
    "divide") {
  const TemporaryFolder folder;
  for (const std::string interleave : {"bip", "bil", "bsq"}) {
    const auto write = [&](const std::string& stem, uint64_t height) {
      folder.write(stem + ".raw", pattern(20'000 * height * 6, height));
      return folder.write(stem + ".hdr",
                          "ENVI\nsamples = 20000\nbands = 3\ndata type = 12\nbyte order = 1\n"
                          "map info = {UTM, 1, 1, 100, 200, 5, 5}\ninterleave = " +
                              interleave + "\nlines = " + std::to_string(height) + "\n");
    };
    const Words paths{write("a", 11), write("b", 2)};
    const cc::Layout layout = interleave == "bil" ? cc::Layout::kBil : cc::Layout::kBip;
    std::string expected;
    for (const std::string& path : paths) {
      const auto cube = cc::Measurement::load(path, cc::kHostDevice).image();
      expected += contents(cc::convert(cube, {.layout = layout}).get());
    }
    cc::PlayerOptions options = kAtOnce;
    options.as_lines = true;
    options.publisher.slots = 40;
    const cc::Player player(belt_name(), device(), paths, options);
    const cc::Buffer window = subscribe(13).receive(kPatience);
    CHECK(window.geometry().layout == layout);
    CHECK(window.description().metadata.empty());
    CHECK((contents(window.get()) == expected));
  }
}

TEST_CASE("recording: a table that an editor or a spreadsheet has saved plays as before") {
  const TemporaryFolder folder;
  Lines{}.record(folder.path(), 7, 2);
  folder.write("scan.csv",
               "\xEF\xBB\xBF\"# cuvis_cuda line table version 1\";;;;;;\r\n"
               "line;sequence;missed;restarts;timestamp_ns;published_ns;user_data;note\r\n"
               "0;1;0;0;7;5;;good\r\n\"1\";2;0;0;8;6;0x00;\r\n\r\n");
  CHECK_EQ(windows_played({folder.path()}), "1+2-0@7 ");
}

TEST_CASE("recording: a scan that is cut short or damaged is refused before the channel opens") {
  const TemporaryFolder folder;
  Lines{}.record(folder.path(), 1, 3);
  const std::string table = read_file(folder / "scan.csv");
  const auto play = [&](const std::string& changed_table) {
    folder.write("scan.csv", changed_table);
    const cc::Player player(belt_name(), device(), {folder.path()});
  };
  CHECK_ERROR(play(table.substr(0, table.size() - 3)), kDamaged, "only 2 of its scan's lines");
  CHECK_ERROR(play(""), kDamaged, "cut short");
  CHECK_ERROR(play("a,b\n"), kDamaged, "no table of lines");
  CHECK_ERROR(play(replaced(table, "version 1", "version 2")), kUnsupported, "has version \"2\"");
  CHECK_ERROR(play(replaced(table, "missed,", "")), kDamaged, "the column missed");
  CHECK_ERROR(play(replaced(table, "\n1,2,0,0,2,", "\n1,2,0,0,1.7E+18,")), kDamaged,
              "scan.csv:4: timestamp_ns is \"1.7E+18\"");
  CHECK_ERROR(play(replaced(table, "\n1,2,", "\n2,2,")), kDamaged, "it must be 1");
  CHECK_ERROR(play(replaced(table, ",\n1,", ",12\n1,")), kDamaged, "user_data is");
  CHECK_ERROR(play(replaced(table, ",\n1,", std::string(70'000, ',') + "\n1,")), kDamaged,
              "too long");

  std::filesystem::remove(folder / "scan.csv");
  CHECK_ERROR(cc::Player(belt_name(), device(), {folder.path()}), kFileNotFound, "lost its table");
  CHECK_EQ(cc::Player(belt_name(), device(), {folder.path()}, {.as_lines = true}).info().length, 3);
  folder.write("scan.raw", Lines{}.bytes(1, 2));
  CHECK_ERROR(play(table), kDamaged, "cut short");
}

TEST_CASE("recording: files whose lines mean different things do not play on one channel") {
  const TemporaryFolder folder;
  const auto write = [&](const std::string& stem, const std::string& keys) {
    folder.write(stem + ".raw", "abcd");
    return folder.write(stem + ".hdr", "ENVI\nlines = 2\nbands = 1\ndata type = 1\n" + keys);
  };
  const std::string first = write("a", "samples = 2\n");
  const auto play = [&](const std::string& keys, uint64_t lines = 0) {
    cc::Player(belt_name(), device(), {first, write("b", keys)},
               {.as_lines = true, .lines = lines});
  };
  CHECK_ERROR(play("samples = 1\n"), kArgument, "b.hdr: the image is 1 x 1 x 1");
  CHECK_ERROR(play("samples = 2\ndata ignore value = 0\n"), kArgument, "ignore value differs");
  CHECK_ERROR(play("samples = 2\n", 3), kArgument, "a.hdr has only 2 lines");
}

}  // namespace test
