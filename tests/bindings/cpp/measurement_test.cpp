#include <stdexcept>
#include <string>
#include <vector>

#include "support/files.hpp"
#include "thrown.hpp"

namespace {

const std::vector<uint16_t> kPixels{1, 2, 3, 4, 5, 6};

cc::Measurement with_cube_under(const std::string& key) {
  auto measurement = cc::Measurement::create();
  measurement.put(
      key, cc::allocate_image(test::device(), {{3, 1, 2, cc::Format::kUint16}, {500.4, 600.6}},
                              kPixels.data()));
  return measurement;
}

}  // namespace

TEST_CASE("C++: a measurement lists its keys, and its images outlive it") {
  auto measurement = with_cube_under("white");
  measurement.put("cube", cc::allocate_image(test::device(), {{5, 1, 1}}));
  CHECK(measurement.keys() == std::vector<std::string>{"white", "cube"});
  CHECK_EQ(measurement.image().geometry().width, 5);

  const cc::Imbuffer white = cc::get_imbuffer(measurement.get(), "white");
  measurement.reset();
  CHECK_EQ(white.fields.handle, white.buffer.get());
  CHECK_EQ(white.fields.length, 12);
  CHECK_EQ(white.fields.wavelength[1], 601);
  CHECK(cc::download<uint16_t>(white.buffer) == kPixels);
}

TEST_CASE("C++: a saved image loads again, with progress both ways") {
  const test::TemporaryFolder folder;
  std::vector<uint64_t> heard;
  const cc::ProgressCallback progress = [&](uint64_t done, uint64_t total) {
    if (done == 0 || done == total) heard.push_back(done);
    return true;
  };
  with_cube_under("white").save(folder / "x.hdr", {"white", progress});
  const auto backend = static_cast<cc::Backend>(test::backends().front());
  const cc::Buffer cube =
      cc::Measurement::load(folder / "x.hdr", test::device(), {backend, progress}).image();
  CHECK(cc::download<uint16_t>(cube) == kPixels);
  CHECK(cube.info().backend == backend);
  CHECK(heard == std::vector<uint64_t>{0, 12, 0, 12});
}

TEST_CASE("C++: a measurement is saved whole, and its file can be described") {
  const test::TemporaryFolder folder;
  const auto measurement = with_cube_under("cube");
  measurement.put("pan", measurement.image());
  measurement.save(folder / "x.hdr");
  using Keys = std::vector<std::string>;
  CHECK(cc::Measurement::load(folder / "x.hdr", test::device()).keys() == Keys{"cube", "pan"});
  cc::LoadOptions alone;
  alone.cube_only = true;
  CHECK(cc::Measurement::load(folder / "x.hdr", test::device(), alone).keys() == Keys{"cube"});

  const cc::FileInfo file = cc::file_info(folder / "x.raw");
  CHECK(file.description.wavelengths == std::vector<double>{500.4, 600.6});
  CHECK_EQ(file.header_path, folder / "x.hdr");
  CHECK(file.companions == Keys{"pan"});
  CHECK(cc::would_replace(folder / "x.hdr", folder / "x.pan.hdr"));
  CHECK_FALSE(cc::would_replace(folder / "y.hdr", folder / "x.hdr"));
}

TEST_CASE("C++: a progress callback cancels by its answer or by its exception") {
  const test::TemporaryFolder folder;
  const auto measurement = with_cube_under("cube");
  measurement.save(folder / "x.hdr");
  const auto names = test::names_in(folder.path());
  const uint64_t live = cc::counters(test::device()).live_bytes;

  const cc::ProgressCallback refuses = [](uint64_t, uint64_t) { return false; };
  CHECK_THROWN(measurement.save(folder / "y.hdr", {"cube", refuses}), kCancelled, "");
  CHECK_THROWN(cc::Measurement::load(folder / "x.hdr", test::device(), {{}, refuses}), kCancelled,
               "");

  for (const uint64_t moment : {0U, 12U}) {
    CAPTURE(moment);
    const cc::ProgressCallback throws = [&](uint64_t done, uint64_t) {
      if (done == moment) throw std::range_error("the user left");
      return true;
    };
    CHECK_THROWS_WITH_AS(measurement.save(folder / "y.hdr", {"cube", throws}), "the user left",
                         std::range_error);
    CHECK_THROWS_AS(cc::Measurement::load(folder / "x.hdr", test::device(), {{}, throws}),
                    std::range_error);
  }
  CHECK(test::names_in(folder.path()) == names);
  CHECK(test::eventually([&] { return cc::counters(test::device()).live_bytes == live; }));
}
