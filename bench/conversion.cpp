#include <algorithm>
#include <array>

#include "bench.hpp"
#include "cuvis_cuda.hpp"

namespace bench {
namespace {

using namespace cuvis_cuda;

constexpr int kConversionRuns = 21;
// Work goes round sets of buffers that together are far larger than any GPU's cache.
constexpr uint64_t kBytesInRound = 1024 * test::kMiB;
constexpr std::array<const char*, 3> kLayoutNames{"BIP", "BIL", "BSQ"};

struct Shape {
  uint64_t width;
  uint64_t height;
  uint64_t bands;

  uint64_t bytes() const { return width * height * bands * 2; }
  Geometry in(Layout layout) const { return {width, height, bands, Format::kUint16, layout}; }
  std::string name() const {
    return std::to_string(width) + "x" + std::to_string(height) + "x" + std::to_string(bands);
  }
};

Buffer random_buffer(uint64_t size) {
  static const std::string kNoise = test::pattern(8 * test::kMiB + 2, 1);
  Buffer buffer = allocate(0, size);
  check(cuvis_cuda_mem_upload(buffer.get(), 0, kNoise.data(), std::min(size, kNoise.size())));
  for (uint64_t done = kNoise.size(); done < size; done *= 2) {
    copy(buffer, done, buffer, 0, std::min(done, size - done));
  }
  return buffer;
}

// Times a round of launches, back to back, by the GPU's clock.
class Rounds {
 public:
  Rounds() {
    for (CUevent& event : events_) check(DRIVER(cuEventCreate, 2000)(&event, 0));
  }

  // `prepare` gives the launch for one set, which moves that many bytes.
  template <class Prepare>
  Trial of(uint64_t bytes, Prepare prepare) const {
    std::vector<std::function<void()>> launches(std::clamp<uint64_t>(kBytesInRound / bytes, 2, 32));
    std::ranges::generate(launches, prepare);
    return [this, launches] {
      // The GPU is busy with this one while the rest are enqueued.
      launches.back()();
      check(record_(events_[0], nullptr));
      for (const auto& launch : launches) launch();
      check(record_(events_[1], nullptr));
      synchronize(0);
      float milliseconds = 0;
      check(DRIVER(cuEventElapsedTime, 2000)(&milliseconds, events_[0], events_[1]));
      return 1000.0 * milliseconds / static_cast<double>(launches.size());
    };
  }

  Trial copying(uint64_t moved) const {
    return of(moved, [&]() -> std::function<void()> {
      const auto memory = std::make_shared<std::array<Buffer, 2>>(
          std::array{random_buffer(moved / 2), allocate(0, moved / 2)});
      const auto address = [&](size_t which) {
        return reinterpret_cast<CUdeviceptr>((*memory)[which].data());
      };
      return
          [memory, from = address(0), to = address(1), moved,
           copy = DRIVER(cuMemcpyDtoDAsync, 3020)] { check(copy(to, from, moved / 2, nullptr)); };
    });
  }

  // Each set has references of its own.
  Trial converting(uint64_t moved, const Shape& shape, Layout from, Layout to,
                   uint64_t reference_lines = 0, bool has_no_data = false) const {
    return of(moved, [&]() -> std::function<void()> {
      struct Set {
        Conversion conversion;
        Buffer source;
        Buffer target;
      };
      ConversionOptions options{.layout = to};
      Buffer dark;
      Buffer white;
      if (reference_lines > 0) {
        const Shape size{shape.width, reference_lines, shape.bands};
        const Buffer noise = random_buffer(size.bytes()).as_image({size.in(from)});
        dark = convert(noise, {.format = Format::kUint16, .scale = {1 / 256.0}});
        white = convert(noise, {.format = Format::kUint16, .scale = {0.5}, .offset = {30000}});
        options.dark = &dark;
        options.white = &white;
      }
      Description source{shape.in(from)};
      if (has_no_data) source.metadata = {{"data ignore value", "0"}};
      const auto set =
          std::make_shared<Set>(Set{{0, source, options}, random_buffer(shape.bytes()), {}});
      set->target = set->conversion.run(set->source);
      return [set] { set->conversion.run_into(set->source, set->target); };
    });
  }

 private:
  std::array<CUevent, 2> events_{};
  PFN_cuEventRecord_v2000 record_ = DRIVER(cuEventRecord, 2000);
};

void measure_shape(Report& report, const Rounds& rounds, const Shape& shape) {
  const Trial copy = rounds.copying(2 * shape.bytes());
  for (const Layout from : {Layout::kBip, Layout::kBil, Layout::kBsq}) {
    for (const Layout to : {Layout::kBip, Layout::kBil, Layout::kBsq}) {
      if (from == to) continue;
      const std::string name = shape.name() + " " + kLayoutNames.at(static_cast<size_t>(from)) +
                               " to " + kLayoutNames.at(static_cast<size_t>(to));
      report.add(
          {name, "device copy",
           compare(rounds.converting(2 * shape.bytes(), shape, from, to), copy, kConversionRuns),
           name});
    }
  }
  const auto reflectance = [&](const std::string& kind, uint64_t lines, uint64_t moved) {
    const std::string name = shape.name() + " reflectance, " + kind;
    report.add(
        {.name = name,
         .floor_name = "device copy of as many bytes",
         .figures = compare(rounds.converting(moved, shape, Layout::kBip, Layout::kBsq, lines),
                            rounds.copying(moved), kConversionRuns),
         .peer_key = name});
  };
  reflectance("full-size references", shape.height, 5 * shape.bytes());
  reflectance("averaged lines", 16, 3 * shape.bytes());
  const auto full_size = [&](bool has_no_data) {
    return rounds.converting(5 * shape.bytes(), shape, Layout::kBip, Layout::kBsq, shape.height,
                             has_no_data);
  };
  report.add({shape.name() + " reflectance, with no-data", "without no-data",
              compare(full_size(true), full_size(false), kConversionRuns)});
}

}  // namespace

void measure_conversion(Report& report) {
  const Rounds rounds;
  const Shape cube{kSide, kSide, kBands};
  const std::array<Shape, 4> shapes{{cube, {1000, 1080, 61}, {640, 1860, 224}, {290, 275, 51}}};
  std::vector<std::string> names(shapes.size());
  std::ranges::transform(shapes, names.begin(), &Shape::name);
  report.ask_peer("pytorch_conversion.py", names);
  for (const Shape& shape : shapes) measure_shape(report, rounds, shape);
  const auto reflectance_of = [&](const Shape& shape) {
    return rounds.converting(5 * shape.bytes(), shape, Layout::kBip, Layout::kBsq, shape.height);
  };
  report.add({"reflectance of ten times the cube", "of the cube",
              compare(reflectance_of({kSide, 10 * kSide, kBands}), reflectance_of(cube),
                      kConversionRuns)});
}

}  // namespace bench
