#include <clocale>
#include <cstdlib>

#include "cubes.hpp"
#include "support/process.hpp"

namespace test {
namespace {

using namespace std::string_literals;

std::string full_header() {
  return small_header() +
         "header offset = 0\nbyte order = 0\nfile type = ENVI Standard\n"
         "description = {two\nlines}\nwavelength = {400.5, 500, 600}\nsensor type = Fenix\n";
}

Cube full_cube() {
  Cube cube = small_cube();
  cube.wavelengths = {400.5, 500, 600};
  cube.keys = {{"description", "{two\nlines}"}, {"sensor type", "Fenix"}};
  return cube;
}

std::string with(const std::string& from, const std::string& to) {
  return replaced(full_header(), from, to);
}

void check_same_cube(const std::vector<std::string>& headers) {
  for (const auto& header : headers) {
    INFO(header.substr(0, 400));
    Warnings warnings;
    CHECK_EQ(load_with_header(header), full_cube());
    CHECK_EQ(warnings.take(), "");
  }
}

TEST_CASE("a header gives the same cube however an editor saved it") {
  check_same_cube({
      full_header(),
      with("\n", "\r\n"),
      with("\n", "\r"),
      "\xEF\xBB\xBF" + full_header(),
      "\n\n; a note\n  " + full_header(),
      with("Fenix\n", "Fenix"),
      with("Fenix\n", "Fenix\x1A"),
      with("Fenix\n", "Fenix\0\0\n\0\0\0"s),
      with(" = ", "="),
      with(" = ", "\t=\t"),
      with(" = ", "\u00A0=\u00A0"),
      with(", ", ",\u00A0"),
      with("sensor type", "  Sensor \t\u00A0TYPE  "),
      with("\nb", "  \n\n \t\n   b"),
      with("bands", "; bands = 9\n  ;{\n# lines = 9\nbands"),
      with("samples = 5", "samples =" + repeated(" ", 100000) + "5"),
  });
}

TEST_CASE("a header gives the same cube however a program spelled its values") {
  check_same_cube({
      with("ENVI\n", "envi\n"),
      with("ENVI\n", "ENVI "),
      with("interleave = bip", "INTERLEAVE = BIP"),
      with("interleave = bip", "Interleave = 'bip'"),
      with("data type", "data_type"),
      with("samples = 5", "samples = +5"),
      with("samples = 5", "samples = 005"),
      with("samples = 5", "samples = 5.000000"),
      with("samples = 5", "samples = 0.5e1"),
      with("samples = 5", "samples = {5}"),
      with("samples = 5", "samples = 5,"),
      with("samples = 5", "samples = 5 ; after binning"),
      with("samples = 5", "samples = 5\nsamples = 5.0"),
      with("sensor type = Fenix", "sensor type = Fenix\nsensor type = Fenix"),
      with("header offset = 0\nbyte order = 0\nfile type = ENVI Standard\n", ""),
      with("header offset = 0\nbyte order = 0\n", "header offset =\nbyte order = \n"),
      with("ENVI Standard", "ENVI"),
      with("ENVI Standard", "envi standard"),
      with("ENVI Standard", ""),
      full_header() + "file compression = 0\nmajor frame offsets = {0, 0}\n",
      with("= {", "=\n{"),
  });
}

TEST_CASE("other header keys are kept as spelled, and survive a save and a load") {
  const std::vector<Keys> forms{
      {{"empty", ""}, {"empty list", "{}"}, {"z", "1"}, {"a", "2"}},
      {{"reflectance scale factor", "10000.0"},
       {"data gain values", "{2, 2, 2}"},
       {"data offset values", "{ 1,1,1 }"},
       {"data ignore value", "-9999"},
       {"fwhm", "{\n5.5\n,5.6\n,5.7\n}"},
       {"map info", "{UTM, 1, 1, 353128.75, 3813729.76, 15, 15, 11, North,WGS-84}"}},
      {{"description", "no braces, x = 1; and more"}},
      {{"description", "{\nsamples = 9\n; bands = 9\n\nbyte order = 1}"}},
      {{"description", "{Latin-1 \xE9\xFF, UTF-8 é 光 à}"}, {"cl\xE9", "à"}},
      {{"nested", "{a {b {c}} d}"}, {"over lines", "{\n{1, 2},\n{3, 4}\n}"}},
      {{"one too many", "{a :-{ b}"}, {"after", "{1}"}},
      {{"one too many", "{a\n:-{\nb}"}, {"after", "{1}"}},
      {{"plain", "a { b"}, {"after", "1"}, {"closing", "c } d"}},
      {{"tail", "{a} and {b} ; c"}},
      {{"long", repeated("x", 100000)}},
  };
  const TemporaryFolder folder;
  for (const Keys& keys : forms) {
    Cube expected = small_cube();
    expected.keys = keys;
    std::string header = "ENVI\n";
    for (const auto& [key, value] : keys) header.append(key).append(" = ").append(value) += '\n';
    header += replaced(small_header(), "ENVI\n", "");
    CHECK_EQ(load_with_header(header), expected);
    REQUIRE_OK(save(expected, folder / "x.hdr"));
    CHECK_EQ(load(folder / "x.hdr"), expected);
  }
}

TEST_CASE("a harmless fault in a header gives a warning with its line") {
  Warnings warnings;
  CHECK_EQ(load_with_header(small_header() + "gain = 1\nid = a\nGain = 2\n").keys,
           Keys{{"gain", "2"}, {"id", "a"}});
  CHECK_HOLDS(warnings.take(), "line 9: \"gain\" is given again, and its former value \"1\"");

  CHECK_EQ(load_with_header(small_header() + "description = a\nsecond line\n").keys,
           Keys{{"description", "a"}});
  CHECK_HOLDS(warnings.take(), "line 8: \"second line\"");

  CHECK_EQ(load_with_header(small_header() + "wavelength = {400,\n500, 600\n").wavelengths,
           std::vector<double>{400, 500, 600});
  CHECK_HOLDS(warnings.take(), "line 7: the brace of \"wavelength\" is never closed");
}

TEST_CASE("a malformed header is refused with the line, the value and the fix") {
  const auto refused = [](const std::string& header, const char* words, const char* fix) {
    CHECK_FAILS(try_load_with_header(header), DAMAGED, "x.hdr", words, fix);
  };
  for (const std::string value : {"five", "-5", "5.5", "1,600", "5 6", "0x5", "nan", "5px"}) {
    refused(with("samples = 5", "samples = " + value),
            ("line 2: samples is \"" + value + "\"").c_str(), "whole number");
  }
  refused(with("lines = 2", "lines = 0"), "line 3: lines is \"0\"", "at least 1");
  refused(with("= 12", "= 7"), "line 5: data type is \"7\"", "12 or 13");
  refused(with("= bip", "= pib"), "line 6: interleave is \"pib\"", "bsq, bil or bip");
  refused(with("offset = 0", "offset = -1"), "line 7: header offset is \"-1\"", "whole number");
  refused(with("order = 0", "order = 2"), "line 8: byte order is \"2\"", "1 for big-endian");
  refused(with("order = 0", "order: 1"), "line 8: \"byte order: 1\"", "byte order = ");
  refused(full_header() + "bands = 1\n", "line 14: bands is \"1\"", "line 4 says \"3\"");
  refused(replaced(full_header() + "bands = 1\n", "\n", "\r\n"), "line 14:", "line 4 says");
  refused(with("lines}", "lines\nbyte order = 1"), "line 10: the brace of", "add \"}\"");
  refused(with("600}", "600"), "line 12: the brace of \"wavelength\"", "add \"}\"");
  refused(small_header() + "wavelength = {400, 500, 60", "line 7: the brace of", "add \"}\"");
  refused("", "is empty", "");
  for (const std::string key : {"samples", "lines", "bands", "data type", "interleave"}) {
    refused(with("\n" + key + " =", "\nother ="), ("no value for \"" + key).c_str(), "add a line");
  }
}

TEST_CASE("a file of another kind is refused with the cause") {
  const auto refused = [](const std::string& header, const char* words) {
    CHECK_FAILS(try_load_with_header(header), UNSUPPORTED, "x.hdr", words);
  };
  refused(with("= 12", "= 6"), "complex");
  refused(with("= 12", "= 9"), "complex");
  refused(with("= 12", "= 14"), "64-bit integer");
  refused(with("= 12", "= 15"), "64-bit integer");
  refused(full_header() + "file compression = 1\n", "compressed");
  refused(full_header() + "major frame offsets = {0, 8}\n", "major frame offsets");
  refused(full_header() + "minor frame offsets = {4, 0}\n", "minor frame offsets");
  refused(with("ENVI Standard", "TIFF"), "file type is \"TIFF\"");
  refused("BYTEORDER I\nLAYOUT BIL\nNROWS 2\nNCOLS 5\n", "ESRI");
  refused("#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n", "not an ENVI header");
  refused(pattern(5000, 3), "not an ENVI header");

  std::string wide;
  for (const char letter : full_header()) wide += {letter, '\0'};
  for (const auto& start : {"\xFF\xFE"s, ""s, "\xFE\xFF\0"s, "\0"s})
    refused(start + wide, "UTF-16");

  const TemporaryFolder folder;
  for (const char* name : {"x.cu3", "x.cu3s", "x.CU3S"}) {
    CHECK_FAILS(try_load(folder.write(name, "closed")), UNSUPPORTED, name, "export it as ENVI");
  }
}

TEST_CASE("a warning is one line of printable text, whatever a file's name and header hold") {
  const TemporaryFolder folder;
  const std::string name = "\"é\\\x1b[2J\n\xff";
  // DEL, CSI, a line separator, a surrogate, Latin-1 and a cut-off character.
  const std::string stray = "{} \x7f \xc2\x9b \xe2\x80\xa8 \xed\xa0\x80 \xb5m \xe2\x82";
  folder.write(name + ".raw", small_cube().bytes);
  Warnings warnings;
  load(folder.write(name + ".hdr", "ENVI\n" + stray + small_header().substr(4)));
  CHECK_EQ(warnings.take(), folder / R"("é\\x1b[2J\n\xff.hdr, line 2: )" +
                                R"("{} \x7f \x9b \u2028 \xed\xa0\x80 \xb5m \xe2\x82" )" +
                                "is not of the form \"key = value\"; such lines are ignored\n");
}

TEST_CASE("a header past a limit is refused before memory is taken") {
  const auto refused = [](const std::string& header, const char* words) {
    CHECK_FAILS(try_load_with_header(header), LIMIT, "x.hdr", words);
  };
  refused(with("samples = 5", "samples = 2147483648"), "2,147,483,647");
  refused(with("lines = 2", "lines = 18446744073709551618"), "line 3");
  refused(with("bands = 3", "bands = 1048577"), "1,048,576");
  refused(with("= 5\nlines = 2", "= 2147483647\nlines = 2147483647"), "64 TiB");
  refused(with("offset = 0", "offset = 18446744073709551615"), "header offset");

  std::string header = small_header();
  for (int index = 0; index < 65536; ++index) header += "key " + std::to_string(index) + " = 1\n";
  CHECK_EQ(load_with_header(header).keys.size(), 65536);
  refused(header + "one more = 1\n", "65,536 keys");
  refused(small_header() + repeated("a=\n", 100000), "65,536 keys");

  header = full_header();
  header.resize(16 * kMiB, ' ');
  CHECK_EQ(load_with_header(header), full_cube());
  refused(header + " ", "16,777,216");
}

// A parser that searched ahead from every brace or blank line would not finish.
TEST_CASE("a header of megabytes of stray braces and blank lines loads") {
  std::string header = small_header() + "blank =" + repeated("\n", 2 * kMiB);
  const std::string value = repeated("{", 100) + "}";
  for (int index = 0; index < 60000; ++index) header += std::to_string(index) + "=" + value + "\n";
  const Cube cube = load_with_header(header);
  REQUIRE_EQ(cube.keys.size(), 60001);
  CHECK_EQ(cube.keys.back().second, value);
}

TEST_CASE("headers are read and written alike in a locale with a decimal comma") {
  const TemporaryFolder folder;
  // Few machines have such a locale installed. Its other categories are missing, hence -c.
  folder.write(
      "source",
      "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\ngrouping 3\nEND LC_NUMERIC\n");
  run({"localedef", "-c", "-i", folder / "source", folder / "comma"});
  setenv("LOCPATH", folder.path().c_str(), 1);
  const bool has_comma = std::setlocale(LC_NUMERIC, "comma") != nullptr;
  unsetenv("LOCPATH");
  SKIP_UNLESS(has_comma, "localedef cannot make a locale here");

  CHECK_EQ(std::to_string(0.5), "0,500000");
  CHECK_EQ(load_with_header(full_header()), full_cube());
  CHECK_EQ(error_of(save(full_cube(), folder / "x.hdr")), "");
  std::setlocale(LC_NUMERIC, "C");
  CHECK_EQ(load(folder / "x.hdr"), full_cube());
}

}  // namespace
}  // namespace test
