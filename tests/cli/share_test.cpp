#include <csignal>
#include <sstream>

#include "cli/program.hpp"

namespace test {

TEST_CASE("share and open give a generated cube's checksum through every backend") {
  const SmallCube cube;
  for (const int backend : backends()) {
    const Share share(cube.header, backend);
    CHECK_EQ(query(output_of({"open", share.token, "--json"}),
                   "d['sha256'], d['backend'], d['device'], d['bytes']"),
             sha256_of(cube.bytes) + " " + backend_word(backend) + " " + device_word() + " 210");
  }
}

TEST_CASE("share and open give the real corn kernel's checksum through every backend") {
  NEEDS_REAL_FILES();
  const std::string name = "plantcv/corn-kernel-hyperspectral.hdr";
  const std::string table = read_file(real_files() + "/expected.tsv");
  std::istringstream row(table.substr(table.find(name)));
  std::string sha256;
  for (int column = 0; column < 6; ++column) row >> sha256;
  REQUIRE_EQ(sha256.size(), 64);

  for (const int backend : backends()) {
    const Share share(real_files() + "/" + name, backend);
    const std::string report = output_of({"open", share.token});
    CHECK_HOLDS(report, sha256);
    CHECK_HOLDS(report, "43 x 31 x 580 uint16");
    CHECK_HOLDS(report, "366.551 to 1048.421 nm");
    CHECK_HOLDS(report, "backend " + backend_word(backend));
  }
}

TEST_CASE("share prints one word, holds it until a signal, and then exits with 0") {
  const SmallCube cube;
  for (const int signal : {SIGINT, SIGTERM}) {
    Share share(cube.header);
    CHECK_EQ(share.token.size(), 2 * CUVIS_CUDA_IPC_PAYLOAD_SIZE);
    CHECK_EQ(share.token.find_first_not_of("0123456789abcdef"), std::string::npos);
    CHECK_EQ(output_of({"open", share.token}), output_of({"open", share.token}));

    share.process.signal(signal);
    const Outcome outcome = share.process.finish();
    CHECK_EQ(outcome.status, 0);
    CHECK_EQ(outcome.out, "");
    CHECK_HOLDS(outcome.err, "7 x 5 x 3 uint16");
    CHECK_EQ(query(run(program({"open", share.token, "--json"})).out, "d['error']['kind']"),
             "unreachable");
  }
}

TEST_CASE("share with --json prints a line whose token opens") {
  const SmallCube cube;
  Process share(program({"--json", "share", cube.header, "--device", device_word()}));
  const std::string json = share.read_line() + "\n";
  CHECK_EQ(query(json, "d['image']['wavelengths']"), "[460.0, 550.5, 640.0]");
  CHECK_HOLDS(output_of({"open", query(json, "d['token']")}), sha256_of(cube.bytes));
}

TEST_CASE("Ctrl-C during the load cancels it, and no token is printed") {
  const SmallCube cube;
  CHECK_REFUSED(run(program({"share", cube.header, "--device", device_word()}),
                    with_fault("interrupted load")),
                128 + SIGINT, "interrupted");
}

TEST_CASE("share shows the library's warnings") {
  const SmallCube cube("wavelength = {460, 550}\n");
  Share share(cube.header);
  share.process.signal(SIGTERM);
  CHECK_HOLDS(share.process.finish().err, "cuvis-cuda: warning: ");
}

TEST_CASE("without a GPU share chooses the host device and says so") {
  NEEDS_CUDA();
  const SmallCube cube;
  const Words no_gpu{"CUDA_VISIBLE_DEVICES=-1"};
  Process share(program({"share", cube.header}), no_gpu);
  CHECK_HOLDS(output_of({"open", share.read_line()}), "on the host device");
  share.signal(SIGTERM);
  CHECK_HOLDS(share.finish().err, "No GPU, so the host device stands in");

  CHECK_REFUSED(run(program({"share", cube.header, "--backend", "vmm"}), no_gpu), 1, "");
}

TEST_CASE("with a GPU share chooses it") {
  NEEDS_CUDA();
  const SmallCube cube;
  Process share(program({"share", cube.header}));
  CHECK_HOLDS(output_of({"open", share.read_line()}), "on GPU 0");
}

TEST_CASE("share refuses a missing file, a short file and a missing GPU in one line") {
  const SmallCube cube;
  const auto share = [](const std::string& file, const std::string& device) {
    return run(program({"share", file, "--device", device}));
  };
  CHECK_REFUSED(share(cube.folder / "absent.hdr", device_word()), 1, "absent.hdr");
  CHECK_REFUSED(share(cube.header, "99"), 1, "");
  cube.folder.write("cube.raw", "short");
  CHECK_REFUSED(share(cube.header, device_word()), 1, "210");
}

TEST_CASE("share ends with an error if its token cannot be written") {
  const SmallCube cube;
  for (const std::string redirection : {">/dev/full", ">&-"}) {
    const Outcome outcome = run(program_in_shell(
        "exec \"$@\" " + redirection, {"share", cube.header, "--device", device_word()}));
    CHECK_EQ(outcome.status, 1);
    CHECK_HOLDS(outcome.err, "cannot write to standard output");
  }
}

TEST_CASE("with standard error closed, no message lands in the shared cube") {
  const SmallCube cube;
  Process share(
      program_in_shell("exec \"$@\" 2>&-", {"share", cube.header, "--device", device_word()}));
  CHECK_HOLDS(output_of({"open", share.read_line()}), sha256_of(cube.bytes));
}

}  // namespace test
