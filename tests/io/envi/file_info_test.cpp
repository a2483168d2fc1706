#include <filesystem>

#include "cubes.hpp"

namespace test {
namespace {

TEST_CASE("a file far larger than memory is described, and the description outlives it") {
  const TemporaryFolder folder;
  const std::string header = folder.write(
      "x.hdr",
      "ENVI\nsamples = 1000000\nlines = 100000\nbands = 2\ndata type = 2\ninterleave = bil\n"
      "byte order = 1\nwavelength = {0.4, 0.5}\n;gain = 2\n");
  const std::string data = folder.write("x.dat", "");
  std::filesystem::resize_file(data, 400'000'000'000);
  CUVIS_CUDA_FILE file = 0;
  REQUIRE_OK(cuvis_cuda_file_describe(header.c_str(), &file));
  std::filesystem::remove(data);

  cuvis_cuda_image_description_t cube{.struct_size = sizeof cube};
  REQUIRE_OK(cuvis_cuda_file_get_description(file, &cube));
  CHECK_EQ(std::vector{cube.width, cube.height, cube.channels},
           std::vector<uint64_t>{1000000, 100000, 2});
  CHECK_EQ(cube.format, CUVIS_CUDA_FORMAT_INT16);
  CHECK_EQ(cube.layout, CUVIS_CUDA_LAYOUT_BIP);
  CHECK_EQ(cube.wavelengths[1], 500);
  CHECK_EQ(std::string(cube.comments), "gain = 2\n");
  cuvis_cuda_file_info_t info{.struct_size = sizeof info};
  REQUIRE_OK(cuvis_cuda_file_get_info(file, &info));
  CHECK_EQ(std::string(info.header_path), header);
  CHECK_EQ(std::string(info.data_path), data);
  CHECK_EQ(info.interleave, CUVIS_CUDA_LAYOUT_BIL);
  CHECK_EQ(info.big_endian, 1);
  CHECK_EQ(info.companion_count, 0);

  const CUVIS_CUDA_FILE stale = file;
  REQUIRE_OK(cuvis_cuda_file_free(&file));
  CHECK_EQ(file, 0);
  CHECK_FAILS(cuvis_cuda_file_get_info(stale, &info), HANDLE, "");
  CHECK_FAILS(cuvis_cuda_file_describe(header.c_str(), &file), FILE_NOT_FOUND, "no data file");
  CHECK_FAILS(cuvis_cuda_file_describe(nullptr, &file), ARGUMENT, "i_path");
}

TEST_CASE("one of ENVI's keys is found by either spelling, and a user's by its own") {
  const TemporaryFolder folder;
  write_files(folder, {{"x.hdr", small_header() + "X_Start = 3\nmy_gain = 2\n"},
                       {"x.raw", small_cube().bytes}});
  Mem image;
  REQUIRE_OK(
      cuvis_cuda_measurement_get_image(load_measurement(folder / "x.hdr"), "cube", image.out()));
  const char* value = nullptr;
  for (const char* key : {"my_gain", "x start", "x_start"}) {
    REQUIRE_OK(cuvis_cuda_image_get_metadata(image, key, &value));
  }
  CHECK_EQ(std::string(value), "3");
  CHECK_FAILS(cuvis_cuda_image_get_metadata(image, "my gain", &value), NOT_FOUND, "my gain");
}

}  // namespace
}  // namespace test
