#include <cmath>
#include <sstream>

#include "chains.hpp"

using namespace test;

namespace {

const StepData kAbsorbance{CUVIS_CUDA_STEP_ABSORBANCE};
const StepData kSnv{CUVIS_CUDA_STEP_SNV};
const StepData kL2{CUVIS_CUDA_STEP_L2};
const StepData kMinMax{CUVIS_CUDA_STEP_MIN_MAX};
const StepData kArgmax{CUVIS_CUDA_STEP_ARGMAX};
const StepData kTrueColour{CUVIS_CUDA_STEP_TRUE_COLOUR};
const StepData kPairs{.kind = CUVIS_CUDA_STEP_BIN, .window = 2};

cc::Buffer described(const Numbers& values, const Numbers& wavelengths,
                     const cc::Metadata& keys = {}) {
  const Cube cube = spectrum(values);
  return cube.image().as_image({cube.geometry, wavelengths, keys});
}

// "1 nan 3", to four decimals.
std::string spelled_values(const cc::Buffer& image) {
  std::ostringstream text;
  text.precision(10);
  for (const double value : Cube::of(image).values) {
    text << ' ' << (std::isnan(value) ? NAN : std::round(value * 1e4) / 1e4 + 0.0);
  }
  return text.str().substr(1);
}

std::string result_for(const Numbers& values, const StepList& steps,
                       const cuvis_cuda_conversion_options_t& options = {}) {
  return spelled_values(after_steps(spectrum(values).image(), steps, options));
}

std::string refusal_of_steps(const StepList& steps,
                             const cuvis_cuda_conversion_options_t& options = {}) {
  return refusal_of(
      [&] { plan_steps({{1, 1, 4, Format::kUint16}, {500, 600, 700, 800}}, steps, options); });
}

}  // namespace

TEST_CASE("absorbance of a value at or below zero is NaN, with a white reference and without") {
  CHECK(result_for({0.01, 1, 0, -1, NAN, INFINITY}, {kAbsorbance}) == "2 0 nan nan nan nan");
  const auto white = spectrum({10, 10, 10, 10, 0, NAN}).image();
  CHECK(result_for({1, 10, 0, -1, 5, 5}, {kAbsorbance}, {.white = white.get()}) ==
        "1 0 nan nan nan nan");
}

TEST_CASE("absorbance and true colour respect the source's reflectance scale factor") {
  const Numbers visible{450, 550, 650};
  const auto source =
      described({100, 10000, 1000}, visible, {{"reflectance scale factor", "10000"}});
  const cc::Buffer result = after_steps(source, {kAbsorbance});
  CHECK(spelled_values(result) == "2 0 1");
  CHECK(key_of(result.description(), "reflectance scale factor").empty());
  CHECK(spelled_values(after_steps(source, {kTrueColour})) ==
        spelled_values(after_steps(described({0.01, 1, 0.1}, visible), {kTrueColour})));
  const auto other = described({1, 100, 10}, visible, {{"reflectance scale factor", "100"}});
  CHECK_SAYS(refusal_of([&] { plan_steps(source.description(), {kAbsorbance}).run(other); }),
             "is 100, and the steps were planned for 10000");
}

TEST_CASE("a constant spectrum has no SNV, range or class, even after a filter") {
  const StepData smooth{.kind = CUVIS_CUDA_STEP_SAVITZKY_GOLAY, .window = 7, .order = 2};
  const StepData slope{
      .kind = CUVIS_CUDA_STEP_SAVITZKY_GOLAY, .window = 7, .order = 3, .derivative = 1};
  const StepData threes{.kind = CUVIS_CUDA_STEP_BIN, .window = 3};
  Numbers weights(61, 0.25);
  weights[3] = -2;
  const StepData scores{CUVIS_CUDA_STEP_MATRIX, {weights, Numbers(61, 1)}, {1, 2}};
  for (const double level : {0.0, 0.1, 0.7, 30001.0}) {
    CAPTURE(level);
    for (const StepList& steps : {StepList{kSnv, kArgmax},
                                  {kMinMax, kArgmax},
                                  {kSnv, scores, kArgmax},
                                  {smooth, kSnv, kArgmax},
                                  {kAbsorbance, slope, kSnv, scores, kArgmax},
                                  {threes, kAbsorbance, kMinMax, kArgmax}}) {
      CHECK(result_for(Numbers(61, level), steps) == "255");
    }
  }
  CHECK(result_for({0, 0}, {kL2}) == "nan nan");
  CHECK(result_for({0, 0}, {{CUVIS_CUDA_STEP_SPECTRAL_ANGLE, {{1, 2}}}}) == "nan");
}

TEST_CASE("a pixel that equals the white reference is a constant spectrum") {
  Numbers counts;
  while (counts.size() < 200) counts.push_back(1000 + 37 * static_cast<double>(counts.size()));
  const auto white = spectrum(counts, Format::kUint16).image();
  CHECK(spelled_values(after_steps(white, {kSnv, kArgmax}, {.white = white.get()})) == "255");
}

TEST_CASE("NaN and no-data reach only the results that depend on them") {
  CHECK(result_for({1, NAN, 3, 5, 7}, {kPairs}) == "nan 4 7");
  CHECK(result_for({INFINITY, 1, 3, 5}, {kPairs}) == "inf 4");
  CHECK(result_for({1, NAN, 3}, {{CUVIS_CUDA_STEP_MATRIX, {{1, 0, 1}, {0, 1, 0}}}}) == "4 nan");
  for (const StepData& step : {kSnv, kL2, kMinMax})
    CHECK(result_for({1, NAN, 3}, {step}) == "nan nan nan");
  Numbers many(100, 1);
  many[0] = 0;
  many[70] = NAN;
  CHECK(result_for(many, {kMinMax, {CUVIS_CUDA_STEP_MATRIX, {Numbers(100, 1)}}}) == "nan");

  const auto source = described({1, -9999, 3, 5}, {}, {{"data ignore value", "-9999"}});
  const cc::Buffer result = after_steps(source, {kPairs});
  CHECK(spelled_values(result) == "nan 4");
  CHECK(key_of(result.description(), "data ignore value") == "nan");
  CHECK(spelled_values(after_steps(source, {kArgmax})) == "255");
  CHECK(result_for({1, INFINITY}, {kArgmax}) == "255");
}

TEST_CASE("an integer result of steps needs a scale, and marks NaN") {
  const double scale = 1e9;
  CHECK_SAYS(refusal_of_steps({kSnv}, {.format = CUVIS_CUDA_FORMAT_INT16}), "give a scale");
  const auto in = [&](int32_t format) {
    const auto result = after_steps(spectrum({1, 0, 1e-9, 1e9}).image(), {kAbsorbance},
                                    {.format = format, .scale = &scale, .scale_count = 1});
    return spelled_values(result) + " / " + key_of(result.description(), "data ignore value");
  };
  CHECK(in(CUVIS_CUDA_FORMAT_UINT8) == "0 255 254 0 / 255");
  CHECK(in(CUVIS_CUDA_FORMAT_INT16) == "0 -32768 32767 -32767 / -32768");
  CHECK(in(CUVIS_CUDA_FORMAT_INT32) == "0 -2147483648 2147483647 -2147483647 / -2147483648");
  CHECK(in(CUVIS_CUDA_FORMAT_FLOAT16) == "0 nan 65504 -65504 / ");
}

TEST_CASE("scale, offset and clamp apply to the steps' results") {
  const Numbers scale{10, 100};
  const double offset = 1;
  CHECK(result_for({1, 3, 5, 7}, {kPairs},
                   {.flags = CUVIS_CUDA_CONVERT_CLAMP,
                    .scale = scale.data(),
                    .scale_count = 2,
                    .offset = &offset,
                    .offset_count = 1,
                    .maximum = 500}) == "21 500");
}

TEST_CASE("a class is the first best score that passes the threshold") {
  const auto best = [](int32_t kind, std::optional<double> threshold) {
    return result_for({2, 5, 5, -1, -1}, {{.kind = kind, .threshold = threshold}});
  };
  CHECK(best(CUVIS_CUDA_STEP_ARGMAX, {}) == "1");
  CHECK(best(CUVIS_CUDA_STEP_ARGMAX, 5) == "1");
  CHECK(best(CUVIS_CUDA_STEP_ARGMAX, 5.5) == "254");
  CHECK(best(CUVIS_CUDA_STEP_ARGMIN, {}) == "3");
  CHECK(best(CUVIS_CUDA_STEP_ARGMIN, -1) == "3");
  CHECK(best(CUVIS_CUDA_STEP_ARGMIN, -2) == "254");
}

TEST_CASE("a class map is uint8 with its classes' names, and refuses any other arithmetic") {
  const StepData angles{.kind = CUVIS_CUDA_STEP_SPECTRAL_ANGLE,
                        .values = {{1, 0}, {0, 1}},
                        .names = {"PET, clear", "{PVC}\n"}};
  const auto source = described({1, 2}, {500, 600}, {{"fwhm", "{5, 5}"}, {"sensor type", "X20"}});
  const cc::Conversion conversion =
      plan_steps(source.description(), {angles, {CUVIS_CUDA_STEP_ARGMIN}});
  const cc::Buffer result = conversion.run(source);
  cc::Description map = result.description();
  CHECK(spelled_values(result) == "1");
  CHECK(map.geometry.format == Format::kUint8);
  CHECK(map.wavelengths.empty());
  CHECK(key_of(map, "classes") == "2");
  CHECK(key_of(map, "class names") == "{PET; clear, (PVC)}");
  CHECK(key_of(map, "data ignore value") == "255");
  CHECK(key_of(map, "sensor type") == "X20");
  CHECK(key_of(map, "fwhm").empty());

  conversion.run_into(source, result);
  map.metadata = {{"data ignore value", "255"}, {"class names", "{a, b}"}};
  CHECK_SAYS(refusal_of([&] { conversion.run_into(source, result.as_image(map)); }),
             "class names differ");

  const double one = 1;
  CHECK_SAYS(refusal_of_steps({kArgmax}, {.format = CUVIS_CUDA_FORMAT_FLOAT32}), "no other format");
  CHECK_SAYS(refusal_of_steps({kArgmax}, {.scale = &one, .scale_count = 1}), "no scale");
  CHECK_SAYS(refusal_of_steps({kArgmax}, {.offset = &one, .offset_count = 1}), "no offset");
  CHECK_SAYS(refusal_of_steps({kArgmax}, {.flags = CUVIS_CUDA_CONVERT_CLAMP, .maximum = 1}),
             "no clamp");
}

TEST_CASE("wavelengths and band names follow the steps") {
  const auto source = described({1, 2, 4}, {500, 600, 800},
                                {{"band names", "{a, b, c}"},
                                 {"fwhm", "{0.1, 0.1, 0.2}"},
                                 {"wavelength units", "Micrometers"}});
  const auto bands_after = [&](const StepList& steps) {
    const cc::Description result = after_steps(source, steps).description();
    std::ostringstream text;
    for (const double wavelength : result.wavelengths) text << wavelength << ' ';
    return text.str() + key_of(result, "band names") + key_of(result, "fwhm") +
           key_of(result, "wavelength units");
  };
  const StepData scaler{CUVIS_CUDA_STEP_MATRIX, {{2, 0, 0}, {0, 3, 0}, {0, 0, 4}}, {1, 1, 1}};
  CHECK(bands_after({kAbsorbance, kSnv, scaler}) ==
        "500 600 800 {a, b, c}{0.1, 0.1, 0.2}Micrometers");
  CHECK(bands_after({kPairs}) == "550 800 {a to b, c}");
  CHECK(bands_after({{.kind = CUVIS_CUDA_STEP_RESAMPLE, .wavelengths = {650}, .fwhm = {40}}}) ==
        "650 {40}");
  CHECK(bands_after({{.kind = CUVIS_CUDA_STEP_MATRIX, .values = {{1, 1, 1}}, .names = {"sum"}}}) ==
        "{sum}");
}

TEST_CASE("resampling interpolates, or takes the mean under each band's response") {
  const auto resampled = [](const Numbers& to, const Numbers& fwhm) {
    return spelled_values(
        after_steps(described({8, 1, 2, 4}, {530, 500, 510, 520}),
                    {{.kind = CUVIS_CUDA_STEP_RESAMPLE, .wavelengths = to, .fwhm = fwhm}}));
  };
  CHECK(resampled({496, 505, 520, 527.5}, {}) == "1 1.5 4 7");
  // The weights are 1/2, 1, 1/2 and 1/16. The second response is narrower than a band.
  CHECK(resampled({510, 515}, {20, 1}) == "2.4242 3");
}

TEST_CASE("the normalized difference takes the nearest bands, and is NaN for a sum of zero") {
  const StepData ndvi{.kind = CUVIS_CUDA_STEP_NORMALIZED_DIFFERENCE, .wavelengths = {795, 670}};
  CHECK(spelled_values(after_steps(described({1, NAN, 3}, {668, 730, 800}), {ndvi})) == "0.5");
  CHECK(spelled_values(after_steps(described({-3, 0, 3}, {668, 730, 800}), {ndvi})) == "nan");
}

TEST_CASE("true colour gives sRGB's grey for a level spectrum, and red for long wavelengths") {
  const Numbers visible{400, 500, 590, 600, 700};
  const auto colour_of = [&](const Numbers& values) {
    return after_steps(described(values, visible), {kTrueColour});
  };
  CHECK(spelled_values(colour_of(Numbers(5, 1))) == "1 1 1");
  CHECK(spelled_values(colour_of(Numbers(5, 0.18))) == "0.4614 0.4614 0.4614");
  CHECK(spelled_values(colour_of(Numbers(5, 0.001))) == "0.0129 0.0129 0.0129");
  const Numbers red = Cube::of(colour_of({0, 0, 0, 1, 1})).values;
  CHECK(red[0] > 0.95);
  CHECK(red[1] + red[2] == 0);
}

TEST_CASE("a step that does not fit is refused with its number and both sides") {
  const auto filter = [](uint64_t window, uint64_t order, uint64_t derivative = 0) {
    return refusal_of_steps({{.kind = CUVIS_CUDA_STEP_SAVITZKY_GOLAY,
                              .window = window,
                              .order = order,
                              .derivative = derivative}});
  };
  CHECK_SAYS(
      refusal_of_steps({kPairs, {CUVIS_CUDA_STEP_MATRIX, {{1, 2, 3}}}}),
      "step 2 (matrix): its values are 1 x 3, so it takes 3 bands, and there are 2 before it");
  CHECK_SAYS(filter(4, 1), "step 1 (savitzky_golay): its window of 4 bands is even");
  CHECK_SAYS(filter(5, 1), "its window has 5 bands, and there are only 4 before it");
  CHECK_SAYS(filter(3, 3), "order 3 is not below its window of 3");
  CHECK_SAYS(filter(3, 1, 2), "derivative 2 is above its order 1");
  CHECK_SAYS(
      refusal_of_steps({{.kind = CUVIS_CUDA_STEP_RESAMPLE, .wavelengths = {900}}}),
      "step 1 (resample): 900 nm was asked for, and the bands before it lie from 500 to 800 nm");
  CHECK_SAYS(refusal_of_steps(
                 {{.kind = CUVIS_CUDA_STEP_NORMALIZED_DIFFERENCE, .wavelengths = {600, 1600}}}),
             "1600 nm was asked for");
  CHECK_SAYS(refusal_of_steps(
                 {{.kind = CUVIS_CUDA_STEP_NORMALIZED_DIFFERENCE, .wavelengths = {600, 610}}}),
             "nearest to both 600 and 610 nm");
  CHECK_SAYS(refusal_of_steps({kTrueColour}), "needs 460 to 640 nm");
  CHECK_SAYS(refusal_of_steps({{CUVIS_CUDA_STEP_MATRIX, {{1, 2, 3, 4}}}, kTrueColour}),
             "have none");
  CHECK_SAYS(refusal_of_steps({kPairs, kPairs, kSnv}), "step 3 (snv): it needs at least 2 bands");
  CHECK_SAYS(refusal_of_steps({{.kind = CUVIS_CUDA_STEP_ARGMAX, .names = {"a"}}}),
             "1 names, and there are 4 scores");
}

TEST_CASE("a step that is wrong in itself is refused when it is appended") {
  const auto refusal = [](const StepList& steps) {
    return refusal_of([&] { return Chain(steps); });
  };
  CHECK_SAYS(refusal({{99}}), "99 is not a kind of step");
  CHECK_SAYS(refusal({kArgmax, kSnv}), "step 2 (snv): it follows argmax");
  CHECK_SAYS(refusal({{.kind = CUVIS_CUDA_STEP_SNV, .window = 3}}), "takes no window");
  CHECK_SAYS(refusal({{CUVIS_CUDA_STEP_MATRIX}}), "needs its values");
  CHECK_SAYS(refusal({{CUVIS_CUDA_STEP_MATRIX, {{1, NAN}}}}), "nan in its values");
  CHECK_SAYS(refusal({{CUVIS_CUDA_STEP_MATRIX, {Numbers(4097)}}}), "4,097 columns");
  CHECK_SAYS(refusal({{CUVIS_CUDA_STEP_SPECTRAL_ANGLE, {{0, 0}}}}), "spectrum 0 is all 0");
  CHECK_SAYS(refusal({{.kind = CUVIS_CUDA_STEP_ARGMAX, .names = {"gr\xFCn"}}}), "not UTF-8");
  CHECK_SAYS(refusal(StepList(65, kSnv)), "at most 64 steps");
}

TEST_CASE("a conversion with an empty chain is one without steps") {
  const auto result = after_steps(spectrum({1, 2}, Format::kUint16).image(), {});
  CHECK(result.geometry().format == Format::kUint16);
  CHECK(spelled_values(result) == "1 2");
}
