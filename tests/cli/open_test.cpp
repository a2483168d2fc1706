#include "cli/program.hpp"

namespace test {

TEST_CASE("open's checksum is sha256sum's at every edge of a block and a piece") {
  const uint64_t sizes[] = {1, 55, 56, 64, 8 * kMiB + 1};
  for (const uint64_t size : sizes) {
    const std::string bytes = pattern(size, size);
    const Exported exported(buffer_of(bytes));
    CHECK_HOLDS(output_of({"open", exported.token}), sha256_of(bytes));
  }
}

TEST_CASE("open reports plain bytes as no image, and neither saves nor draws them") {
  const TemporaryFolder folder;
  const Exported exported(buffer_of("plain"));
  CHECK_EQ(query(output_of({"open", exported.token, "--json"}), "d['image'], d['bytes']"),
           "None 5");
  for (const char* option : {"--save", "--png"}) {
    CHECK_REFUSED(run(program({"open", exported.token, option, folder / "x.PNG"})), 1,
                  "need an image");
  }
  CHECK(names_in(folder.path()).empty());
}

TEST_CASE("open takes a token with white space around it and lines broken in it") {
  const Exported exported(buffer_of("plain"));
  const std::string& token = exported.token;
  CHECK_HOLDS(output_of({"open", " \t" + token.substr(0, 81) + "\r\n" + token.substr(81) + "\n"}),
              sha256_of("plain"));
}

TEST_CASE("open names what is wrong with a damaged token") {
  const Exported exported(buffer_of("plain"));
  const std::string& token = exported.token;
  const auto open = [](const std::string& word) { return run(program({"open", word})); };
  CHECK_REFUSED(open(token.substr(0, 401)), 1, "401 digits instead of 416");
  CHECK_REFUSED(open(token + "00"), 1, "418 digits instead of 416");
  CHECK_REFUSED(open("scan.hdr"), 1, "not a token");
  CHECK_REFUSED(open(token.substr(0, 9) + "g" + token.substr(10)), 1, "character 10");
  CHECK_EQ(
      query(run(program({"open", "00" + token.substr(2), "--json"})).out, "d['error']['kind']"),
      "damaged");
}

TEST_CASE("open given a token's file says how to pass the token") {
  const TemporaryFolder folder;
  const std::string path = folder.write("token", "00");
  CHECK_REFUSED(run(program({"open", path})), 1, "\"$(cat " + path + ")\"");
}

TEST_CASE("open says that an export has ended") {
  const Mem mem = buffer_of("plain");
  Exported exported(mem);
  exported.ipc.reset();
  CHECK_REFUSED(run(program({"open", exported.token})), 1, "ended");
  CHECK_EQ(query(run(program({"open", exported.token, "--json"})).out, "d['error']['kind']"),
           "ended");
}

TEST_CASE("open --save writes a cube that shares as the original does") {
  const SmallCube cube("wavelength = {460, 550.5, 640}\nsensor type = X20\n");
  const Share original(cube.header);
  const std::string path = cube.folder / "a copy.hdr";
  CHECK_EQ(query(output_of({"open", original.token, "--save", path, "--json"}), "d['saved']"),
           path);
  CHECK((read_file(cube.folder / "a copy.raw") == cube.bytes));

  const Share copy(path);
  CHECK_EQ(
      query(output_of({"open", copy.token, "--json"}),
            "*(d['image'][k] for k in 'width height channels format layout wavelengths'.split()),"
            "d['image']['header']['sensor type']"),
      "7 5 3 uint16 bip [460.0, 550.5, 640.0] X20");
  CHECK_REFUSED(run(program({"open", copy.token, "--save", cube.folder / "absent/x.hdr"})), 1,
                "absent");
}

TEST_CASE("header text reaches JSON as valid text, and a terminal without control characters") {
  // An escape sequence, CSI, a change of direction, Latin-1, a surrogate and a cut-off character.
  const std::string value =
      "\"é😀\\ \x1b[2J \xc2\x9b \xe2\x80\xae \xb5m \xed\xa0\x80 \xe2\x82";  // NOLINT(misc-misleading-bidirectional)
  const SmallCube cube("description = " + value + "\n");
  const Share share(cube.header);
  CHECK_EQ(query(output_of({"open", share.token, "--json"}),
                 "ascii(d['image']['header']['description'])"),
           R"('"\xe9\U0001f600\\ \x1b[2J \x9b \u202e \ufffdm \ufffd\ufffd\ufffd \ufffd')");
  CHECK_HOLDS(output_of({"open", share.token}), "\"é😀\\ \\u001b[2J \\u009b \\u202e \uFFFDm");
}

}  // namespace test
