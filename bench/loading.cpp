#include <fstream>
#include <iostream>

#include "bench.hpp"
#include "support/process.hpp"

namespace bench {
namespace {

test::Mesu load(const std::string& cube) {
  test::Mesu measurement;
  check(cuvis_cuda_measurement_load(cube.c_str(), 0, nullptr, measurement.out()));
  return measurement;
}

// A fast load of the wrong bytes would be no result.
void verify(const std::string& cube, const std::string& data_file) {
  test::Mem image;
  check(cuvis_cuda_measurement_get_image(load(cube), "cube", image.out()));
  std::string by_pixel(kCubeBytes, '\0');
  check(cuvis_cuda_mem_download(image, 0, by_pixel.data(), kCubeBytes));
  const std::string by_band = test::read_file(data_file);
  for (uint64_t index = 0; index < kCubeBytes / 2; ++index) {
    const uint64_t in_file = index % kBands * kSide * kSide + index / kBands;
    if (by_pixel.compare(2 * index, 2, by_band, 2 * in_file, 2) != 0) {
      throw std::runtime_error("the loaded cube differs from its file");
    }
  }
}

double peak_memory_of_load(const std::string& cube) {
  const auto outcome = test::run({test::built("bin/cuvis-cuda-bench"), "peak-memory", cube});
  if (outcome.status != 0) throw std::runtime_error(outcome.err);
  return std::stod(outcome.out) / 1024;
}

}  // namespace

std::string write_cube(const test::TemporaryFolder& folder, uint64_t times) {
  const std::string name = std::to_string(times);
  std::string header = "ENVI\nsamples = " + std::to_string(kSide) +
                       "\nlines = " + std::to_string(kSide * times) +
                       "\nbands = " + std::to_string(kBands) +
                       "\ndata type = 12\ninterleave = bsq\nwavelength = {350";
  for (uint64_t band = 1; band < kBands; ++band) header += ", " + std::to_string(350 + 4 * band);
  folder.write(name + ".raw", test::pattern(kCubeBytes * times, times));
  return folder.write(name + ".hdr", header + "}\n");
}

void measure_loading(Report& report, const test::TemporaryFolder& folder, const std::string& cube) {
  verify(cube, folder / "1.raw");
  void* pinned = nullptr;
  CUdeviceptr target = 0;
  check(DRIVER(cuMemHostAlloc, 2020)(&pinned, kCubeBytes, 0));
  check(DRIVER(cuMemAlloc, 3020)(&target, kCubeBytes));
  test::pattern(kCubeBytes, 2).copy(static_cast<char*>(pinned), kCubeBytes);
  const Trial timed_load = [&] {
    test::Mesu loaded;
    return microseconds_of([&] { loaded = load(cube); });
  };
  const auto copy = DRIVER(cuMemcpyHtoD, 3020);
  report.add({"BSQ file to a pixel-interleaved GPU cube", "pinned copy",
              compare(timed_load, timed([&] { check(copy(target, pinned, kCubeBytes)); })),
              "load"});
  check(DRIVER(cuMemFree, 3020)(target));
  check(DRIVER(cuMemFreeHost, 2000)(pinned));

  report.add(
      {.name = "peak host memory, loading ten times the cube",
       .floor_name = "loading the cube",
       .figures = {{peak_memory_of_load(write_cube(folder, 10))}, {peak_memory_of_load(cube)}},
       .unit = "MiB"});
}

void print_peak_memory_of_load(const std::string& cube) {
  load(cube);
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") {
  }
  if (!(status >> word)) throw std::runtime_error("this kernel does not report peak memory");
  std::cout << word << '\n';
}

}  // namespace bench
