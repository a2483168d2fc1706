#include <array>
#include <future>
#include <sstream>

#include "recording/recordings.hpp"
#include "support/driver.hpp"
#include "support/shortage.hpp"

namespace test {
namespace {

// Lines that are gathered into batches, and lines that are each written alone.
constexpr std::array<uint64_t, 2> kWidths{5, 30'000};

// The table without its times of publishing.
std::string table_in(const TemporaryFolder& folder) {
  std::string table;
  std::istringstream rows(read_file(folder / "scan.csv"));
  for (std::string row; std::getline(rows, row);) {
    const size_t last = row.rfind(',');
    if (last != std::string::npos) {
      const size_t start = row.rfind(',', last - 1);
      row.erase(start, last - start);
    }
    table += row + "\n";
  }
  return table;
}

}  // namespace

TEST_CASE("recording: a line channel is recorded as one scan, with every byte") {
  for (const uint64_t width : kWidths) {
    const Lines lines{width};
    const uint64_t count = width < 100 ? 700 : 70;
    const TemporaryFolder folder;
    const cc::Recorder recorder(belt_name(), folder.path());
    cc::Publisher belt = lines.open();
    belt.wait_for_subscribers(1, kPatience);
    lines.send(belt, 1, count);
    belt.reset();
    REQUIRE(recorder.wait(kPatience));

    CHECK((names_in(folder.path()) == Words{"scan.csv", "scan.hdr", "scan.raw"}));
    CHECK((read_file(folder / "scan.raw") == lines.bytes(1, count)));
    const cc::FileInfo scan = cc::file_info(folder / "scan.hdr");
    CHECK_EQ(scan.description.geometry.height, count);
    CHECK(scan.interleave == cc::Layout::kBil);
    CHECK(scan.description.wavelengths == lines.description().wavelengths);
    CHECK(scan.description.comments.empty());
    const cc::RecorderInfo info = recorder.info();
    CHECK_EQ(info.recorded, count);
    CHECK_EQ(info.bytes, count * width * 6);
    CHECK_EQ(info.last_file, "scan.hdr");
    CHECK_EQ(recorder.description().geometry.height, 0);
  }
}

TEST_CASE("recording: the table has each line's timestamp, user data, gap and restart") {
  const Lines lines;
  const TemporaryFolder folder;
  const cc::Recorder recorder(belt_name(), folder.path(), {.follow = true, .count = 5});
  {
    const cc::Publisher belt = lines.open();
    belt.wait_for_subscribers(1, kPatience);
    lines.send(belt, 0, 2, {.user_data = "a\n"});
    lines.send(belt, 7, 1, {.missed = 5});
  }
  const cc::Publisher successor = lines.open();
  successor.wait_for_subscribers(1, kPatience);
  lines.send(successor, 20, 3);
  REQUIRE(recorder.wait(kPatience));
  CHECK_EQ(table_in(folder),
           "# cuvis_cuda line table version 1\n"
           "line,sequence,missed,restarts,timestamp_ns,user_data\n"
           "0,1,0,0,0,0x610a\n1,2,0,0,1,\n2,8,5,0,7,\n3,1,0,1,20,\n4,2,0,1,21,\n");
  CHECK(
      (read_file(folder / "scan.raw") == lines.bytes(0, 2) + lines.bytes(7) + lines.bytes(20, 2)));
  CHECK_EQ(recorder.info().missed, 5);
  CHECK_EQ(recorder.info().restarts, 1);
}

TEST_CASE("recording: a scan loads while it grows, and has a line as soon as no other is due") {
  const Lines lines;
  const TemporaryFolder folder;
  const cc::Publisher belt = lines.open();
  const cc::Recorder recorder(belt_name(), folder.path());
  uint64_t sent = 0;
  const auto grow = [&](uint64_t count) {
    lines.send(belt, sent, count);
    sent += count;
    REQUIRE(eventually([&] { return recorder.info().recorded == sent; }));
    CHECK_EQ(height_of(folder / "scan.hdr"), sent);
  };
  grow(9);
  const auto grow_meanwhile = [&](uint64_t /*done*/, uint64_t /*total*/) {
    grow(50);
    return true;
  };
  const auto loaded =
      cc::Measurement::load(folder / "scan.hdr", device(), {.progress = grow_meanwhile});
  CHECK_EQ(loaded.image().geometry().height, 9);
  CHECK_GT(sent, 100);
}

TEST_CASE("recording: stopping waits for a line that a busy GPU has yet to complete") {
  NEEDS_CUDA();
  const Lines lines;
  const TemporaryFolder folder;
  const cc::Publisher belt = lines.open();
  const cc::Recorder recorder(belt_name(), folder.path());
  const Mem line = buffer_of(lines.bytes(1));
  HeldStream camera;
  const cuvis_cuda_publish_options_t options{
      .struct_size = sizeof options, .flags = CUVIS_CUDA_PUBLISH_ASYNC, .stream = camera.get()};
  REQUIRE_OK(cuvis_cuda_publisher_publish_from(belt.get(), view_of(line).device_ptr,
                                               lines.bytes(1).size(), 0, &options));
  auto stopping = std::async(std::launch::async, [&] { recorder.stop(); });
  CHECK(stopping.wait_for(std::chrono::milliseconds(300)) == std::future_status::timeout);
  camera.release();
  stopping.get();
  CHECK((read_file(folder / "scan.raw") == lines.bytes(1)));
}

TEST_CASE(
    "recording: appending goes on after a scan's whole lines, and other lines begin another scan") {
  const Lines lines;
  const TemporaryFolder folder;
  lines.record(folder.path(), 1, 2);
  CHECK_ERROR(cc::Recorder(belt_name(), folder.path()), kInUse, "holds an earlier recording");
  // What a kill leaves.
  folder.write("scan.raw", lines.bytes(1, 2) + "part");
  folder.write("scan.csv", read_file(folder / "scan.csv") + "2,3,0,0,3,0,\n3,4");
  lines.record(folder.path(), 5, 1);
  CHECK((read_file(folder / "scan.raw") == lines.bytes(1, 2) + lines.bytes(5)));
  CHECK(table_in(folder).ends_with("\n1,2,0,0,2,\n2,1,0,1,5,\n"));

  Lines{6}.record(folder.path(), 1, 4);
  CHECK_EQ(height_of(folder / "scan.hdr"), 3);
  CHECK_EQ(height_of(folder / "scan-2.hdr"), 4);
}

TEST_CASE(
    "recording: a cube of the user's that is called scan is neither a recording nor overwritten") {
  const TemporaryFolder folder;
  folder.write("scan.hdr", "mine");
  const cc::Publisher belt = Lines{}.open();
  const cc::Recorder recorder(belt_name(), folder.path());
  Lines{}.send(belt, 1, 1);
  recorder.stop();
  CHECK_EQ(read_file(folder / "scan.hdr"), "mine");
  CHECK_EQ(recorder.info().first_file, "scan-2.hdr");
}

TEST_CASE(
    "recording: when the data can grow no more, the scan keeps its whole lines and the channel "
    "goes on") {
  NEEDS_OWN_PROCESS();
  for (const uint64_t width : {uint64_t{1000}, kWidths[1]}) {
    const Lines lines{width};
    const TemporaryFolder folder;
    const cc::Publisher belt = lines.open();
    const cc::Recorder recorder(belt_name(), folder.path());
    lines.send(belt, 1, 1);
    REQUIRE(eventually([&] { return recorder.info().recorded == 1; }));
    {
      const LoweredLimit full(RLIMIT_FSIZE, 10 * width * 6 + 7);
      lines.send(belt, 2, 100);
      CHECK_ERROR(recorder.wait(kPatience), kSystem, "scan.raw");
    }
    CHECK_EQ(recorder.info().recorded, 10);
    CHECK_EQ(height_of(folder / "scan.hdr"), 10);
    CHECK((read_file(folder / "scan.raw") == lines.bytes(1, 10)));
    CHECK(table_in(folder).ends_with("\n9,10,0,0,10,\n"));
  }
}

TEST_CASE("recording: a recorder that fails at its first line leaves nothing") {
  const TemporaryFolder folder;
  cc::Description unsavable = Lines{}.description();
  unsavable.metadata = {{"note", "a\nbands = 9"}};
  const cc::Publisher belt(belt_name(), device(), unsavable);
  const cc::Recorder recorder(belt_name(), folder / "run");
  Lines{}.send(belt, 1, 1);
  CHECK_ERROR(recorder.wait(kPatience), kArgument, "cannot be saved");
  CHECK(names_in(folder.path()).empty());
}

}  // namespace test
