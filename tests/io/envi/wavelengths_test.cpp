#include <limits>

#include "cubes.hpp"

namespace test {
namespace {

using Numbers = std::vector<double>;

Cube saved_and_loaded(const Cube& cube) {
  const TemporaryFolder folder;
  REQUIRE_OK(save(cube, folder / "x.hdr"));
  return load(folder / "x.hdr");
}

void check_wavelengths(const std::string& lines, const Numbers& expected) {
  INFO(lines);
  Warnings warnings;
  const Cube cube = load_with_header(small_header() + lines + "\n");
  Cube wanted = cube;
  wanted.wavelengths = expected;
  CHECK_EQ(cube, wanted);
  CHECK_EQ(saved_and_loaded(cube), cube);
  CHECK_EQ(warnings.take(), "");
}

TEST_CASE("a list of wavelengths is read however it is punctuated") {
  for (const char* list :
       {"{376.5,1000,500}", "{ 376.5 , 1000 , 500 }", "{\n376.5,\n1000,\n500,\n}",
        "{\n376.5\n,1000\n,500\n}", "{376.5 1000\t500}", "{376.5; 1000; 500}", "376.5, 1000, 500",
        "[376.5 1000 500]", "{'376.5', '1000', '500'}", "{3.765E+02, 1.0e3, +500.}",
        "{376.5,\n ; 9 was cut\n1000, 500} ; 3 bands", "{376.5 nm, 1000nm, 0.5 um}"}) {
    check_wavelengths(std::string("wavelength = ") + list, {376.5, 1000, 500});
  }
}

TEST_CASE("wavelengths in any unit of length become exact nanometres") {
  const auto check = [](std::initializer_list<std::string> units, const std::string& list) {
    const std::string lines = "wavelength = {" + list + "}\nWavelength Units = ";
    for (const auto& unit : units) check_wavelengths(lines + unit, {376.5, 1001, 2009.9});
  };
  check({"Nanometers", "nm", "NM", "nanometres", "{nm}", "nanometers (nm)", "nm [Nanometers]",
         "Unknown", "<unspecified>", ""},
        "376.5, 1001, 2009.9");
  // In floating point, 1.001 * 1000 is not 1001.
  check({"Micrometers", "micrometre", "um", "\u00B5m", "\u03BCm", "\xB5m", "Microns", "Unknown"},
        "0.3765, 1.001, 20.099e-1");
  check({"Micrometers (um)"}, "0.3765, 1.001, 2.0099");
  check({"Millimeters", "mm"}, "0.0003765, 0.001001, 0.0020099");
  check({"Centimeters", "cm"}, "3.765e-5, 1.001e-4, 2.0099e-4");
  check({"Meters", "m"}, "3.765E-07, 1.001E-06, 2.0099E-06");
  check({"Angstroms", "\u00C5"}, "3765, 10010, 20099");
}

TEST_CASE("wavelengths with no unit are micrometres if all lie below 100") {
  check_wavelengths("wavelength = {0.3765, 12, 99.9}", {376.5, 12000, 99900});
  check_wavelengths("wavelength = {0, 12, 100}", {0, 12, 100});
  check_wavelengths("wavelength = {1, 2, 3}\nwavelength units = nm", {1, 2, 3});
}

TEST_CASE("wavelengths are read from band names that have a unit") {
  const Numbers expected{376.5, 500, 600};
  check_wavelengths("band names = {\n376.5 Nanometers,\n500 Nanometers,\n600 Nanometers}",
                    expected);
  check_wavelengths("band names = {0.3765 Micrometers, 0.5 Micrometers, 0.6 um}", expected);
  check_wavelengths("band names = {Band 1 (376.5 Nanometers), B (x) (500 nm), 600nm,}", expected);
  check_wavelengths("band names = {1 nm, 2 nm, 3 nm}\nwavelength = {376.5, 500, 600}", expected);
  check_wavelengths("band names = {376.5 nm, 500 nm, 600 nm}\nwavelength = {}", expected);
  check_wavelengths("band names = {Band 1, Band 2, Band 3}", {});
  check_wavelengths("band names = {400, 500, 600}", {});
  check_wavelengths("band names = {400 nm, 500 nm, Mask}", {});
  check_wavelengths("band names = {Wind (2 m), Wind (10 m), Wind (50 m)}", {});
}

TEST_CASE("wavelengths that cannot be used stay as keys, with a warning") {
  const std::vector<std::pair<Keys, std::string>> forms{
      {{{"wavelength", "{400, 500}"}, {"wavelength units", "nm"}}, "2 wavelengths for 3 bands"},
      {{{"wavelength", "{400,5, 500,5, 600,5}"}}, "6 wavelengths for 3 bands"},
      {{{"wavelength", "{400, n/a, 600}"}}, "\"n/a\" is not a number"},
      {{{"wavelength", "{400, NaN, 600}"}}, "\"NaN\" is not a number"},
      {{{"wavelength", "{400, 1e308, 600}"}, {"wavelength units", "m"}}, "\"1e308\""},
      {{{"wavelength units", "Wavenumber"}, {"wavelength", "{1, 2, 3}"}}, "\"Wavenumber\" is not"},
      {{{"wavelength units", "Index"}, {"wavelength", "{1, 2, 3}"}}, "\"Index\" is not a length"},
      {{{"wavelength units", "nm (um)"}, {"wavelength", "{1, 2, 3}"}}, "\"nm (um)\" is not"},
      {{{"wavelength units", "GHz"}, {"wavelength", "{1, 2, 3}"}}, "\"GHz\" is not a length"},
  };
  for (const auto& [keys, warning] : forms) {
    std::string header = small_header();
    for (const auto& [key, value] : keys) header.append(key).append(" = ").append(value) += '\n';
    Cube expected = small_cube();
    expected.keys = keys;
    Warnings warnings;
    CHECK_EQ(load_with_header(header), expected);
    CHECK_HOLDS(warnings.take(), warning);
    CHECK_EQ(saved_and_loaded(expected), expected);
  }
}

TEST_CASE("band widths in micrometres keep their unit through a load and a save") {
  const std::string fwhm = "{0.01, 0.01, 0.02}";
  const std::string header =
      small_header() + "wavelength = {0.3765, 0.5, 2}\nfwhm = " + fwhm + "\n";
  for (const std::string unit :
       {"wavelength units = Micrometers\n", "wavelength units = Unknown\n", ""}) {
    const Cube cube = load_with_header(header + unit);
    CHECK_EQ(cube.keys, Keys{{"fwhm", fwhm}, {"wavelength units", "Micrometers"}});
    const TemporaryFolder folder;
    REQUIRE_OK(save(cube, folder / "x.hdr"));
    CHECK_HOLDS(read_file(folder / "x.hdr"), "wavelength = {\n 0.3765, 0.5, 2}\nfwhm = " + fwhm +
                                                 "\nwavelength units = Micrometers\n");
  }
}

TEST_CASE("saved wavelengths come back to the last bit in every unit") {
  using Limits = std::numeric_limits<double>;
  Cube cube{.width = 1, .height = 1, .channels = 2000, .bytes = pattern(4000, 1)};
  cube.wavelengths = {0, -1.5, 0.1 + 0.2, 1e-7, 1e22, Limits::max(), Limits::denorm_min()};
  while (cube.wavelengths.size() < cube.channels) {
    cube.wavelengths.push_back(static_cast<double>(cube.wavelengths.size()) * 10 / 7);
  }
  CHECK_EQ(saved_and_loaded(cube), cube);
  for (const char* unit : {"um", "Meters", "Angstroms"}) {
    cube.keys = {{"wavelength units", unit}};
    CHECK_EQ(saved_and_loaded(cube), cube);
  }
}

}  // namespace
}  // namespace test
