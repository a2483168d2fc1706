#include "cli/program.hpp"

namespace test {

TEST_CASE("the program and each of its commands have help with examples") {
  const std::string help = output_of({"--help"});
  CHECK_HOLDS(help, "Examples:");
  CHECK_FALSE(holds(help, "importer"));
  for (const std::string command : {"doctor", "info", "share", "open", "convert", "publish", "list",
                                    "watch", "record", "demo"}) {
    CHECK_HOLDS(help, "\n  " + command + " ");
    CHECK_HOLDS(output_of({command, "--help"}), "Examples:\n  cuvis-cuda " + command);
  }
}

TEST_CASE("--version gives the library's version") {
  const std::string version = std::to_string(CUVIS_CUDA_VERSION_MAJOR) + "." +
                              std::to_string(CUVIS_CUDA_VERSION_MINOR) + "." +
                              std::to_string(CUVIS_CUDA_VERSION_PATCH);
  CHECK_EQ(output_of({"--version"}), "cuvis-cuda " + version + "\n");
  CHECK_EQ(query(output_of({"--version", "--json"}), "d['version']"), version);
}

TEST_CASE("a wrong command line exits with 2 and one line that names the cause") {
  const std::pair<Words, std::string> cases[] = {
      {{}, "a command is needed"},
      {{"shear"}, "shear"},
      {{"share"}, "FILE is required; see cuvis-cuda share --help"},
      {{"share", ""}, "FILE"},
      {{"share", "a.hdr", "b.hdr"}, "b.hdr"},
      {{"share", "a.hdr", "--device"}, "--device"},
      {{"share", "a.hdr", "--device", "0x"}, "not 0x"},
      {{"share", "a.hdr", "--device=-1"}, "not -1"},
      {{"share", "a.hdr", "--device", "4294967296"}, "not 4294967296"},
      {{"share", "a.hdr", "--backend", "fast"}, "not fast"},
      {{"open", "00", "--jpeg"}, "--jpeg"},
      {{"open", "00", "--png", "x.raw"}, "ends in .png, not x.raw"},
      {{"demo", "absent.hdr", "--png", "x.png.hdr"}, "ends in .png, not x.png.hdr"},
      {{"convert", "a.hdr"}, "OUTPUT is required"},
      {{"convert", "a", "b", "--bands", "0-3"}, "numbers from 1"},
      {{"convert", "a", "b", "--bands", "5-3"}, "not 5-3"},
      {{"convert", "a", "b", "--bands", "1,"}, "not 1,"},
      {{"convert", "a", "b", "--lines", "1,2"}, "FIRST-LAST, counted from 1, not 1,2"},
      {{"convert", "a", "b", "--range", "900-450"}, "not 900-450"},
      {{"convert", "a", "b", "--scale", "nan"}, "not nan"},
      {{"convert", "a", "b", "--clamp", "1"}, "MIN,MAX"},
      {{"convert", "a", "b", "--white=w", "--clamp=0,1", "--format=uint16"}, "100% is 10000"},
      {{"convert", "a", "b", "--format", "int8"}, "not int8"},
      {{"convert", "a", "b", "--average"}, "needs a reference"},
      {{"publish", "cam", "a", "--bands=1", "--range=1-2"}, "--bands excludes --range"},
      {{"publish", "cam"}, "FILE is required"},
      {{"publish", "cam", "a.hdr", ""}, "FILE: the value is empty"},
      {{"publish", "cam", "a.hdr", "--fps", "0"}, "or max, not 0"},
      {{"publish", "cam", "a.hdr", "--fps", "nan"}, "not nan"},
      {{"publish", "cam", "a.hdr", "--slots", "2"}, "from 4 to 65536, not 2"},
      {{"publish", "cam", "a.hdr", "--wait", "65"}, "to 64, not 65"},
      {{"publish", "cam", "a.hdr", "--cache", "1G"}, "not 1G"},
      {{"publish", "cam", "a.hdr", "--loop=no"}, "loop"},
      {{"list", "cam"}, "cam"},
      {{"watch", "cam", "--count", "0"}, "from 1, not 0"},
      {{"watch", "cam", "--count", "18446744073709551616"}, "not 18446744073709551616"},
      {{"watch", "cam", "--interval", "0"}, "above 0, not 0"},
      {{"record", "cam"}, "DIR is required"},
      {{"doctor", "--timeout", "nan"}, "not nan"},
      {{"doctor", "demo"}, "demo"}};
  for (const auto& [arguments, cause] : cases) CHECK_REFUSED(run(program(arguments)), 2, cause);
}

TEST_CASE("with --json, before or after the command, errors and help are JSON too") {
  const std::pair<Words, std::string> cases[] = {
      {{"--json"}, "usage"},
      {{"--json", "open", "00"}, "damaged"},
      {{"open", "00", "--json"}, "damaged"},
      {{"open", "--\xff\"\n", "--json"}, "usage"},
      {{"share", "--json", "absent\xff.hdr", "--device", "host"}, "file_not_found"}};
  for (const auto& [arguments, kind] : cases) {
    const Outcome outcome = run(program(arguments));
    CHECK_NE(outcome.status, 0);
    CHECK_EQ(query(outcome.out, "d['error']['kind']"), kind);
  }
  CHECK_HOLDS(query(output_of({"open", "--help", "--json"}), "d['help']"), "--png");
}

TEST_CASE("a file's name cannot steer the terminal or break an error's line") {
  CHECK_REFUSED(run(program({"share", "a\x1b[2J\nb.hdr", "--device", "host"})), 1,
                "a\\u001b[2J\\u000ab.hdr");
}

TEST_CASE("a result that cannot be written is an error") {
  CHECK_REFUSED(run(program_in_shell("exec \"$@\" >/dev/full", {"--version"})), 1,
                "cannot write to standard output: No space left on device");
}

}  // namespace test
