#include "chains.hpp"
#include "support/files.hpp"

using namespace test;

namespace {

const StepList kStoredSteps{
    {.kind = CUVIS_CUDA_STEP_RESAMPLE,
     .wavelengths = {450, 500.5, 550, 600, 650, 700},
     .fwhm = {10, 10, 10, 10, 10, 12.5}},
    {.kind = CUVIS_CUDA_STEP_SAVITZKY_GOLAY, .window = 5, .order = 2, .derivative = 1},
    {CUVIS_CUDA_STEP_ABSORBANCE},
    {CUVIS_CUDA_STEP_TRUE_COLOUR},
    {.kind = CUVIS_CUDA_STEP_BIN, .window = 2},
    {CUVIS_CUDA_STEP_SNV},
    {CUVIS_CUDA_STEP_L2},
    {CUVIS_CUDA_STEP_MIN_MAX},
    {.kind = CUVIS_CUDA_STEP_MATRIX,
     .values = {{0.1, -1e-7}, {1.0 / 3, 2e20}},
     .bias = {0, -0.5},
     .wavelengths = {670, 800},
     .names = {"red", "near infrared"}},
    {.kind = CUVIS_CUDA_STEP_NORMALIZED_DIFFERENCE, .wavelengths = {800, 670}},
    {.kind = CUVIS_CUDA_STEP_SPECTRAL_ANGLE, .values = {{1}, {-1}}},
    {.kind = CUVIS_CUDA_STEP_ARGMIN, .names = {"grün \U0001F33F", "a \"b\"\\\n"}, .threshold = 0}};

StepList steps_in(const std::string& text) {
  const TemporaryFolder folder;
  return Chain::load(folder.write("steps.json", text)).steps();
}

std::string file_with(const std::string& steps) {
  return R"({"format": "cuvis_cuda steps", "version": 1, "steps": [)" + steps + "]}";
}

std::string refusal_of_file(const std::string& text) {
  return refusal_of([&] { steps_in(text); });
}

}  // namespace

TEST_CASE("a stored file of steps of version 1 still loads") {
  CHECK(Chain::load(STORED_STEPS).steps() == kStoredSteps);
}

TEST_CASE("a saved chain loads with exactly the same numbers and names") {
  const TemporaryFolder folder;
  const std::string path = folder / "steps.json";
  for (const StepList& steps : {kStoredSteps, StepList{}, StepList{{CUVIS_CUDA_STEP_ARGMAX}}}) {
    cc::check(cuvis_cuda_steps_save(Chain(steps).get(), path.c_str()));
    CHECK(Chain::load(path).steps() == steps);
  }
}

TEST_CASE("a file of steps may have a BOM, CRLF, escapes, nulls and its keys in any order") {
  const StepList expected{{.kind = CUVIS_CUDA_STEP_BIN, .window = 4},
                          {.kind = CUVIS_CUDA_STEP_ARGMAX, .names = {"ü\U0001F33F/"}}};
  CHECK(
      steps_in(
          "\xEF\xBB\xBF{\r\n\t\"steps\": [{\"window\": 4.0, \"step\": \"bin\"},\r\n"
          "{\"step\": \"argmax\", \"threshold\": null, \"names\": [\"\\u00fc\\ud83c\\udf3f\\/\"]}],"
          "\"version\": 1, \"format\": \"cuvis_cuda steps\"}\r\n") == expected);
}

TEST_CASE("a damaged file of steps is refused with the place and the cause") {
  const auto with_step = [](const std::string& step) {
    return refusal_of_file(file_with("{\"step\": \"snv\"},\n" + step));
  };
  CHECK_SAYS(refusal_of_file(""), "steps.json: line 1: expected an object");
  CHECK_SAYS(refusal_of_file("{}"), "a file of steps has \"format\"");
  CHECK_SAYS(refusal_of_file(std::string("\xFF\xFE{\0", 4)), "UTF-16");
  CHECK_SAYS(refusal_of_file(file_with("") + "x"), "expected the end of the file");
  CHECK_SAYS(refusal_of_file(file_with("{\"step\": \"snv\"}").substr(0, 70)),
             "found the end of the file");
  CHECK_SAYS(refusal_of_file(file_with(std::string(100000, '['))), "nested too deeply");
  CHECK_SAYS(with_step(R"({"step": "msc"})"), "step 2: line 2: \"msc\" is not a kind of step");
  CHECK_SAYS(with_step(R"({"step": "bin", "windw": 2})"),
             "step 2 (bin): line 2: \"windw\" is not a key");
  CHECK_SAYS(with_step(R"({"step": "bin", "window": 2.5})"), "not a whole number");
  CHECK_SAYS(with_step(R"({"step": "bin", "window": 2, "window": 3})"), "given twice");
  CHECK_SAYS(with_step(R"({"window": 2})"), "\"step\" is missing");
  CHECK_SAYS(with_step(R"({"step": "matrix", "values": [[1, 2], [3]]})"),
             "has 1 numbers, and the first has 2");
  CHECK_SAYS(with_step(R"({"step": "matrix", "values": [[1]], "bias": [1, 2]})"),
             "gives 1 results, and has 2 entries in its bias");
  CHECK_SAYS(with_step(R"({"step": "matrix", "values": [[NaN]]})"), "expected a finite number");
  CHECK(cuvis_cuda_last_error_kind() == CUVIS_CUDA_ERROR_DAMAGED);
}

TEST_CASE("a file of steps of a later version is refused as that, whatever its steps") {
  CHECK_SAYS(
      refusal_of_file(
          R"({"steps": [{"step": "msc", "on": true}], "version": 2, "format": "cuvis_cuda steps"})"),
      "its version is 2, and this library reads up to version 1");
}
