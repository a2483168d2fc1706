#include <algorithm>
#include <array>

#include "cubes.hpp"

namespace test {
namespace {

constexpr std::array kInterleaves{"bip", "bil", "bsq"};

// Writes the cube by hand, between bytes that are none of its own, and loads it.
void check_encoding(Cube cube, int32_t layout, bool big_endian, uint64_t offset) {
  const ElementType& type = element_type(cube.format);
  cube.bytes = pattern(cube.width * cube.height * cube.channels * type.size, offset);
  const std::string header =
      "ENVI\nsamples = " + std::to_string(cube.width) + "\nlines = " + std::to_string(cube.height) +
      "\nbands = " + std::to_string(cube.channels) +
      "\ndata type = " + std::to_string(type.envi_code) +
      "\ninterleave = " + kInterleaves.at(static_cast<size_t>(layout)) +
      "\nbyte order = " + (big_endian ? "1" : "0") + "\nheader offset = " + std::to_string(offset);
  INFO(header);
  const TemporaryFolder folder;
  folder.write("x.raw",
               pattern(offset, 2) + rearranged(cube, layout, big_endian) + pattern(offset % 5, 3));
  CHECK_EQ(load(folder.write("x.hdr", header)), cube);
}

// Large enough to be moved in several pieces.
Cube large_cube(uint64_t seed) {
  return {.width = 512, .height = 128, .channels = 96, .bytes = pattern(12 * kMiB, seed)};
}

struct Progress {
  uint64_t cancel_from = UINT64_MAX;
  std::vector<uint64_t> done;
  uint64_t total = 0;
  std::thread::id thread = std::this_thread::get_id();

  template <class Options>
  Options options() {
    auto options = sized<Options>();
    options.progress_user = this;
    options.progress = [](uint64_t now_done, uint64_t now_total, void* user) {
      auto& self = *static_cast<Progress*>(user);
      CHECK((std::this_thread::get_id() == self.thread));
      self.done.push_back(now_done);
      self.total = now_total;
      return now_done >= self.cancel_from ? 1 : 0;
    };
    return options;
  }

  void check_complete(uint64_t size) const {
    REQUIRE_GE(done.size(), 2);
    CHECK_EQ(done.front(), 0);
    CHECK_EQ(done.back(), size);
    CHECK_EQ(total, size);
    CHECK(std::ranges::is_sorted(done));
  }
};

TEST_CASE("every data type, interleave, byte order and offset gives the same cube") {
  for (const auto& type : element_types()) {
    for (const int32_t layout : {0, 1, 2}) {
      for (const bool big_endian : {false, true}) {
        for (const uint64_t offset : {0U, 1U, 4099U}) {
          check_encoding({37, 5, 35, type.format}, layout, big_endian, offset);
        }
        check_encoding({1, 1, 1, type.format}, layout, big_endian, 3);
        check_encoding({1, 7, 3, type.format}, layout, big_endian, 3);
        check_encoding({9, 4, 1, type.format}, layout, big_endian, 3);
      }
    }
  }
}

TEST_CASE("a large big-endian file with an odd offset loads from every interleave") {
  for (const int32_t layout : {0, 1, 2}) {
    check_encoding({301, 97, 101, CUVIS_CUDA_FORMAT_FLOAT32}, layout, true, 1001);
  }
}

TEST_CASE("pixel-interleaved and single-band files load at any offset") {
  for (const auto& type : element_types()) {
    check_encoding({37, 5, 35, type.format}, CUVIS_CUDA_LAYOUT_BIP, false, 7);
    check_encoding({37, 5, 1, type.format}, CUVIS_CUDA_LAYOUT_BSQ, false, 7);
  }
  Cube one_band = small_cube();
  one_band.width = 15;
  one_band.channels = 1;
  CHECK_EQ(load_with_header("ENVI\nsamples = 15\nlines = 2\nbands = 1\ndata type = 12\n"),
           one_band);
}

TEST_CASE("data shorter than described is refused with both sizes") {
  CHECK_FAILS(try_load_with_header(replaced(small_header(), "= 5", "= 5000")), DAMAGED,
              "x.raw holds 60 bytes", "x.hdr describes 60,000 (5000 x 2 x 3 uint16)", "cut short");
  CHECK_FAILS(try_load_with_header(small_header() + "header offset = 1\n"), DAMAGED, "holds 60",
              "describes 61", "offset of 1");
  // No device has this much memory, so the size must be checked first.
  CHECK_FAILS(try_load_with_header(replaced(small_header(), "5\nlines = 2", "2e9\nlines = 1e3")),
              DAMAGED, "describes 12,000,000,000,000");
}

TEST_CASE("an ENVI load reports its progress, and can be cancelled at any point") {
  const TemporaryFolder folder;
  const Cube cube = large_cube(1);
  REQUIRE_OK(save(cube, folder / "x.hdr"));
  const uint64_t live_before = counters().live_bytes;
  for (const uint64_t from : {0U, 1U}) {
    Progress progress{.cancel_from = from};
    const auto options = progress.options<cuvis_cuda_load_options_t>();
    CHECK_FAILS(try_load(folder / "x.hdr", &options), CANCELLED, "cancel");
    CHECK_EQ(std::ranges::count_if(progress.done, [&](uint64_t done) { return done >= from; }), 1);
    CHECK_EQ(counters().live_bytes, live_before);
  }
  Progress progress;
  const auto options = progress.options<cuvis_cuda_load_options_t>();
  REQUIRE_OK(try_load(folder / "x.hdr", &options));
  progress.check_complete(cube.bytes.size());
  CHECK_EQ(load(folder / "x.hdr"), cube);
}

TEST_CASE("an ENVI save reports its progress, and a cancelled one leaves the folder as it was") {
  const TemporaryFolder folder;
  const Cube cube = large_cube(2);
  REQUIRE_OK(save(small_cube(), folder / "x.hdr"));
  const Files before = files_in(folder.path());
  for (const char* name : {"x.hdr", "new.hdr"}) {
    for (const uint64_t from : {size_t{0}, size_t{1}, cube.bytes.size()}) {
      Progress progress{.cancel_from = from};
      const auto options = progress.options<cuvis_cuda_save_options_t>();
      CHECK_FAILS(save(cube, folder / name, &options), CANCELLED, "cancel");
      CHECK((files_in(folder.path()) == before));
    }
  }
  Progress progress;
  const auto options = progress.options<cuvis_cuda_save_options_t>();
  REQUIRE_OK(save(cube, folder / "x.hdr", &options));
  progress.check_complete(cube.bytes.size());
  CHECK_EQ(load(folder / "x.hdr"), cube);
}

}  // namespace
}  // namespace test
