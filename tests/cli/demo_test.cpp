#include <algorithm>
#include <csignal>

#include "cli/program.hpp"

namespace test {
namespace {

Words demo_of(const SmallCube& cube) {
  return program({"demo", cube.header, "--device", device_word(), "--png", cube.folder / "x.png"});
}

}  // namespace

TEST_CASE("demo shares a file between two processes, and draws it in the current folder") {
  const SmallCube cube;
  const Outcome outcome =
      run(program_in_shell(R"(cd "$FOLDER" && exec "$@")",
                           {"demo", "cube.hdr", "--device", device_word(), "--json"}),
          {"FOLDER=" + cube.folder.path()});
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  const std::string sha256 = sha256_of(cube.bytes);
  CHECK_EQ(query(outcome.out,
                 "d['exporter']['sha256'], d['importer']['sha256'], "
                 "d['exporter']['pid'] != d['importer']['pid']"),
           sha256 + " " + sha256 + " True");
  CHECK_EQ(query(outcome.out, "*(t['step'] for t in d['timings']), sep='/'"),
           on_host() ? "load/export/open" : "start CUDA/load/export/start CUDA/open");
  CHECK_EQ(query(outcome.out,
                 "[(s['frames'], s['survivor']['frames'], s['killed']['frames'], "
                 "len({s['survivor']['pid'], s['killed']['pid'], d['exporter']['pid']})) "
                 "for s in [d['stream']]]"),
           "[(24, 24, 8, 3)]");
  CHECK_EQ(read_png(cube.folder / "cuvis-cuda-demo.png").width, 7);
}

TEST_CASE("demo generates a landscape, and leaves only its pictures") {
  const TemporaryFolder folder;
  const std::string report = output_of(
      {"demo", "--device", device_word(), "--png", folder / "x.png"}, {"TMPDIR=" + folder.path()});
  CHECK_HOLDS(report, "410 x 410 x 164 uint16");
  CHECK_HOLDS(report, "350 to 1002 nm");
  CHECK_HOLDS(report, "the checksums match");
  CHECK_HOLDS(report, "24 frames of 55.1 MB to two subscribers");
  CHECK_HOLDS(report, "killed with frame 8 in hand");
  CHECK_HOLDS(report, "got all 24 frames in order");
  CHECK_HOLDS(report, "410 lines one by one; the newest 256 as one window");
  CHECK((names_in(folder.path()) == Words{"x-waterfall.png", "x.png"}));
  CHECK_EQ(read_png(folder / "x-waterfall.png").height, 256);

  const Png png = read_png(folder / "x.png");
  REQUIRE_EQ(png.samples.size(), 410 * 410 * 3);
  const auto strongest_at = [&](size_t x, size_t y) {
    const uint8_t* pixel = &png.samples[(y * 410 + x) * 3];
    return "rgb"[std::max_element(pixel, pixel + 3) - pixel];
  };
  CHECK_EQ(strongest_at(15, 10), 'b');    // the sky
  CHECK_EQ(strongest_at(272, 310), 'r');  // the barn
  CHECK_EQ(strongest_at(200, 325), 'g');  // the meadow
}

TEST_CASE("demo fails if the scene arrives on the GPU with other bytes") {
  NEEDS_SIMULATOR();
  const TemporaryFolder folder;
  CHECK_REFUSED(run(program({"demo", "--device", "0", "--png", folder / "x.png"}),
                    {"SIMULATED_CUDA_IDLE_KERNELS=1"}),
                1, "differs from the scene");
}

TEST_CASE("demo fails if the importer reads other bytes") {
  NEEDS_SIMULATOR();
  const SmallCube cube;
  CHECK_REFUSED(run(demo_of(cube), {"SIMULATED_CUDA_BLANK_IMPORTS=1"}), 1, "reads other bytes");
}

TEST_CASE("demo fails if one bit is wrong in a frame after the kill") {
  SKIP_UNLESS(on_host(), "the same on every device");
  const SmallCube cube;
  CHECK_REFUSED(run(demo_of(cube), with_fault("a bit flips in a late frame")), 1,
                "reads other bytes in frame 19");
}

TEST_CASE("demo streams only the first lines of a large cube") {
  SKIP_UNLESS(on_host(), "the same on every device");
  const TemporaryFolder folder;
  folder.write("large.raw", pattern(66 * kMiB, 1));
  const std::string header = folder.write(
      "large.hdr",
      "ENVI\nsamples = 1024\nlines = 22\nbands = 3072\ndata type = 1\ninterleave = bip\n");
  CHECK_EQ(query(output_of({"demo", header, "--device=host", "--png", folder / "x.png", "--json"}),
                 "d['stream']['bytes'] / 2**20"),
           "63.0");
}

TEST_CASE("demo reports its importer's failure or death as its own") {
  const SmallCube cube;
  CHECK_REFUSED(run(demo_of(cube), with_fault("full disk")), 1, "x.png: No space left");
  CHECK_REFUSED(run(demo_of(cube), with_fault("importer dies")), 1, "importing process died");
}

TEST_CASE("Ctrl-C removes the demo's temporary files") {
  SKIP_UNLESS(on_host(), "the same on every device");
  const TemporaryFolder folder;
  Words environment = with_fault("interrupted load");
  environment.push_back("TMPDIR=" + folder.path());
  CHECK_REFUSED(run(program({"demo", "--device", "host", "--png", folder / "x.png"}), environment),
                128 + SIGINT, "interrupted");
  CHECK(names_in(folder.path()).empty());
}

TEST_CASE("long work shows a progress bar on a terminal, and nowhere else") {
  const SmallCube cube;
  Words command = demo_of(cube);
  const Outcome piped = run(command, with_fault("slow load"));
  CHECK_EQ(piped.status, 0);
  CHECK_EQ(piped.err, "");

  const Words fault = with_fault("slow load");
  command.insert(command.begin(), fault.begin(), fault.end());
  command.insert(command.begin(),
                 {"python3", "-c", "import pty, sys; pty.spawn(sys.argv[1:])", "env"});
  Process terminal(command);
  const std::string first_line = terminal.read_line();
  CHECK_HOLDS(first_line, "\rLoading   0% [");
  CHECK_HOLDS(first_line, "   \rcube ");
  CHECK_EQ(terminal.finish().status, 0);
}

}  // namespace test
