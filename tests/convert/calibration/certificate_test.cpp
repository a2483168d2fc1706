#include <cmath>

#include "convert/cubes.hpp"
#include "support/files.hpp"

using namespace test;

namespace {

// The reflectance that a certificate gives at these wavelengths: that of the white itself.
Numbers certified(const std::string& text, const Numbers& wavelengths, cc::Bands bands = {}) {
  const TemporaryFolder folder;
  const Cube cube = spectrum(Numbers(wavelengths.size(), 8), Format::kFloat64);
  const auto white = cube.image().as_image({cube.geometry, wavelengths});
  return Cube::of(cc::convert(white, {.format = Format::kFloat64,
                                      .bands = std::move(bands),
                                      .white = &white,
                                      .white_reflectance_path = folder.write("panel.txt", text)}))
      .values;
}

}  // namespace

TEST_CASE("a certificate gives the same reflectance however it was saved") {
  const Numbers expected{0.905, 0.93, 0.955, 0.9, 0.8};
  for (const std::string text : {
           "400 0.905\n1000 0.955\n1100 0.8\n",
           "\uFEFF400,0.905\r\n1000,0.955\r\n1100,0.8",
           "400\t90.5\r1000\t95.5\r1100\t80\r",
           "SRT-99, 99% white\n12.03.2024\n\nnm;R [%]\n400;90,5\n\n1000;95,5\n1100;80\n;\n1 of 1",
           "\"Wavelength\",\"R\"\n\"400\",\"0,905\"\n\"1,000\",\"0,955\"\n\"1,100\",\"0,8\"\n",
           "# micrometres\n1.1, 0.8\n1.0, 0.955  # checked\n0.4, 0.905\n",
           "0,4 0,905\n1,0 0,955\n1,1 0,8\n",
           ",400 nm,90.5%,,\n,1000 nm,95.5%,,\n,1100 nm,80%,,\n",
           "400,0;9,05E-01\n1.000,0;9,55E-01\n1\u00A0100;8E-01\n",
           "  400.00    0.9050\n 1000.00    0.9550\n 1000.00    0.9550\n 1100.00    0.8000\n\x1A",
       }) {
    CAPTURE(text);
    const Numbers found = certified(text, {395, 700, 1000, 1000 + 5500 / 155.0, 1110});
    for (size_t band = 0; band < expected.size(); ++band) {
      CHECK(found[band] == doctest::Approx(expected[band]).epsilon(1e-12));
    }
  }
}

TEST_CASE("a certificate that is damaged or ambiguous is refused with its line or value") {
  const auto refusal = [](const std::string& text) {
    return refusal_of([&] { certified(text, {500}); });
  };
  CHECK_SAYS(refusal(""), "panel.txt holds no table");
  CHECK_SAYS(refusal("400 0.9\n"), "at least two rows");
  CHECK_SAYS(refusal("400 0.9\n500 n/a\n600 0.9\n"), "line 2: \"500 n/a\" is not a wavelength");
  CHECK_SAYS(refusal("400 n/a\n600 0.9\n700 0.9\n"), "line 1: \"400 n/a\" is not a wavelength");
  CHECK_SAYS(refusal("300 0.9\n400 0.9\n600,\n"), "line 3: \"600,\" is not a wavelength");
  CHECK_SAYS(refusal("nm,a,b\n400,0.9,0.5\n600,0.9,0.5\n"), "line 2: \"400,0.9,0.5\"");
  CHECK_SAYS(refusal("400,0,9\n600,0,9\n"), "has two columns");
  CHECK_SAYS(refusal("400 0.9\n600 0.9\n400 0.5\n"), "line 3: 400 nm has a second");
  CHECK_SAYS(refusal("0.91 400\n0.92 600\n"), "the first column is the wavelength");
  CHECK_SAYS(refusal("400 0.9\n500 91\n600 0.9\n"), "9100% at 500 nm");
  CHECK_SAYS(refusal("400 91\n500 0.9\n600 91\n"), "all as fractions or all in percent");
  CHECK_SAYS(refusal("400 0\n600 0\n"), "not above 0");
  CHECK_SAYS(refusal(std::string("\xFF\xFE"
                                 "4\0",
                                 4)),
             "UTF-16");
}

TEST_CASE("a certificate has to cover the picked bands, and only those") {
  const std::string text = "400 0.5\n600 0.5\n";
  CHECK_SAYS(refusal_of([&] { certified(text, {500, 611}); }),
             "covers 400 to 600 nm, and the scene has a band at 611 nm");
  CHECK(certified(text, {500, 611}, {{0}}) == Numbers{0.5});

  const TemporaryFolder folder;
  const auto unlabelled = spectrum({8}).image();
  CHECK_SAYS(refusal_of([&] {
               cc::convert(unlabelled, {.white = &unlabelled,
                                        .white_reflectance_path = folder.write("a.txt", text)});
             }),
             "needs wavelengths");
}
