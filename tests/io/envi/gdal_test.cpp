#include <set>
#include <sstream>

#include "cubes.hpp"
#include "support/process.hpp"

#define NEEDS_GDAL() SKIP_UNLESS(is_installed("gdal_translate"), "GDAL is not installed")

namespace test {
namespace {

std::string run_gdal(const Words& command) {
  const Outcome outcome = run(command, {"GDAL_PAM_ENABLED=NO"});
  CHECK_EQ(outcome.err, "");
  REQUIRE_EQ(outcome.status, 0);
  return outcome.out;
}

void translate(const std::string& from, const std::string& to, const std::string& interleave) {
  run_gdal({"gdal_translate", "-q", "-of", "ENVI", "-co", "INTERLEAVE=" + interleave, from, to});
}

// The header's keys as GDAL parsed them, with underscores for spaces.
std::set<std::string> keys_in(const std::string& information) {
  std::istringstream lines(information.substr(information.find("Metadata (ENVI):\n") + 17));
  std::set<std::string> keys;
  for (std::string line; std::getline(lines, line) && line.starts_with("  ");) {
    keys.insert(line.substr(2, line.find('=') - 2));
  }
  return keys;
}

TEST_CASE("GDAL reads a saved cube of every type and layout") {
  NEEDS_GDAL();
  int32_t layout = 0;
  for (const auto& type : element_types()) {
    const TemporaryFolder folder;
    Cube cube{7, 5, 3, type.format};
    cube.bytes = pattern(105 * type.size, 4);
    Cube in_layout = cube;
    in_layout.layout = layout++ % 3;
    in_layout.bytes = rearranged(cube, in_layout.layout);
    REQUIRE_OK(save(in_layout, folder / "x.hdr"));
    translate(folder / "x.raw", folder / "y.raw", "BIP");
    const Cube read = load(folder / "y.hdr");
    cube.keys = read.keys;
    CHECK_EQ(read, cube);
  }
}

TEST_CASE("thousands of wavelengths pass through GDAL unchanged") {
  NEEDS_GDAL();
  const TemporaryFolder folder;
  Cube cube{.width = 2, .height = 1, .channels = 2000, .bytes = pattern(8000, 1)};
  for (int band = 0; band < 2000; ++band) cube.wavelengths.push_back(400 + band / 3.0);
  for (const Keys& keys : {Keys{}, Keys{{"wavelength units", "Micrometers"}}}) {
    cube.keys = keys;
    REQUIRE_OK(save(cube, folder / "x.hdr"));
    translate(folder / "x.raw", folder / "y.raw", "BIP");
    CHECK((load(folder / "y.hdr").wavelengths == cube.wavelengths));
  }
}

TEST_CASE("metadata neither adds a key for GDAL nor hides one") {
  NEEDS_GDAL();
  const TemporaryFolder folder;
  Cube cube = small_cube();
  cube.keys = {{"inside", "{\nbyte order = 1\nadded = 1}"},
               {"nested", "{\n{a}\nbyte order = 1\nadded = 1\n}"},
               {"open", "a { b"},
               {"key{", "1"},
               {"key}", "{\nadded = 1}"},
               {"line", "a = b; samples = 1"},
               {"list", "{" + repeated("1.25, ", 5000) + "1}"},
               {"last", "1"}};
  REQUIRE_OK(save(cube, folder / "x.hdr"));
  const std::string information = run_gdal({"gdalinfo", "-mdd", "ENVI", folder / "x.raw"});
  CHECK_HOLDS(information, "  byte_order=0\n");
  CHECK_HOLDS(information, "  samples=5\n");
  CHECK_HOLDS(information, "  list=" + cube.keys[6].second + "\n");
  std::set<std::string> expected{"samples",   "lines",     "bands",      "header_offset",
                                 "file_type", "data_type", "interleave", "byte_order"};
  std::set<std::string> listed = keys_in(information);
  for (const auto& [key, value] : cube.keys) {
    expected.insert(key);
    // GDAL 3.6 lists no key whose value holds "=", from any file.
    if (value.find('=') != std::string::npos) listed.insert(key);
  }
  CHECK_MESSAGE((listed == expected), information.substr(0, 800));
}

}  // namespace
}  // namespace test
