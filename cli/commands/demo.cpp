#include <unistd.h>

#include <filesystem>

#include "base/scope_exit.hpp"
#include "commands/commands.hpp"
#include "common/child_process.hpp"
#include "common/json.hpp"
#include "cube/contents.hpp"
#include "cube/description.hpp"
#include "cube/library.hpp"
#include "cube/token.hpp"
#include "demo/scene.hpp"
#include "demo/stream.hpp"
#include "demo/waterfall.hpp"
#include "picture/picture.hpp"

namespace cli {
namespace {

// A load that takes longer is timed only once, to keep the demo short.
constexpr double kMaxRepeatedLoadMs = 1000;

template <class Work>
double milliseconds_for(Work work) {
  const auto start = Clock::now();
  work();
  return Seconds(Clock::now() - start).count() * 1000;
}

// How long one step took. It is timed twice, because the first run includes one-time set-up.
struct Timing {
  std::string side;
  std::string step;
  double first_ms = 0;
  std::optional<double> again_ms;
};

// Asking for a GPU's free memory starts the driver and the context, and nothing else.
DeviceAndBackend start_cuda(const DeviceArguments& arguments) {
  const DeviceAndBackend location = choose_device(arguments);
  if (location.device != kHostDevice) cuvis_cuda::available_memory(location.device);
  return location;
}

Timing timed_load(const std::string& path, DeviceAndBackend location, Buffer& cube) {
  const auto load = [&] { cube = load_cube(path, location); };
  Timing timing{"exporter", "load", milliseconds_for(load)};
  if (timing.first_ms < kMaxRepeatedLoadMs) {
    cube.reset();
    const WarningsHidden hidden;
    timing.again_ms = milliseconds_for(load);
  }
  return timing;
}

Timing timed_export(const Buffer& cube, cuvis_cuda::Export& shared) {
  const auto share = [&] { shared = cuvis_cuda::Export(cube); };
  const double first_ms = milliseconds_for(share);
  shared.reset();
  return {"exporter", "export", first_ms, milliseconds_for(share)};
}

console::Lines format_timings(const std::vector<Timing>& timings) {
  console::Lines lines{
      row("time in ms", format_text("{:<13} {:>10} {:>10}", "", "first", "again"))};
  for (const auto& [side, step, first_ms, again_ms] : timings) {
    lines.push_back(
        row("  " + side, format_text("{:<13} {:10.3f}{}", step, first_ms,
                                     again_ms ? format_text(" {:10.3f}", *again_ms) : "")));
  }
  return lines;
}

Json timings_json(const std::vector<Timing>& timings) {
  Json steps;
  for (const auto& [side, step, first_ms, again_ms] : timings) {
    steps.push_back(
        {{"side", side}, {"step", step}, {"first_ms", first_ms}, {"again_ms", again_ms}});
  }
  return steps;
}

}  // namespace

// Sends the parent three timings, the cube's checksum and the picture's summary.
void run_demo_importer(const DemoArguments& arguments) {
  parent::serve([&] {
    const std::string token = parent::receive();
    Buffer cube;
    const auto map = [&] { cube = open_token(token); };
    parent::send(format_text("{}", milliseconds_for([&] { start_cuda(arguments); })));
    parent::send(format_text("{}", milliseconds_for(map)));
    cube.reset();
    parent::send(format_text("{}", milliseconds_for(map)));

    Picture picture(cube, arguments.png_path);
    parent::send(checksum(cube));
    picture.save();
    parent::send(picture.summary());
  });
}

void run_demo(const DemoArguments& arguments) {
  const auto& file = arguments.file;
  const std::string& png_path = arguments.png_path;
  DeviceAndBackend location;
  std::vector<Timing> timings{
      {"exporter", "start CUDA", milliseconds_for([&] { location = start_cuda(arguments); })}};

  Buffer cube;
  std::optional<std::string> generated_digest;
  if (file) {
    timings.push_back(timed_load(*file, location, cube));
  } else {
    std::string folder = std::filesystem::temp_directory_path() / "cuvis-cuda-XXXXXX";
    if (mkdtemp(folder.data()) == nullptr) fail_system("cannot create {}", folder);
    const cuvis_cuda::impl::ScopeExit remove_folder([&] {
      std::error_code ignored;
      std::filesystem::remove_all(folder, ignored);
    });
    const std::string path = folder + "/scene.hdr";
    generated_digest = write_scene(path);
    timings.push_back(timed_load(path, location, cube));
  }
  cuvis_cuda::Export shared;
  timings.push_back(timed_export(cube, shared));
  const std::string digest = checksum(cube);
  if (generated_digest && digest != *generated_digest) {
    throw Failure("mismatch", format_text("the cube on {} differs from the scene that was loaded",
                                          describe_device(location.device)));
  }

  ChildProcess importer("importing", {kDemoImporter, "--device=" + device_name(location.device),
                                      "--png=" + png_path});
  importer.send(format_token(shared));
  const auto next_time = [&] { return std::stod(importer.receive()); };
  timings.push_back({"importer", "start CUDA", next_time()});
  timings.push_back({"importer", "open", next_time(), next_time()});
  if (location.device == kHostDevice) {
    std::erase_if(timings, [](const Timing& timing) { return timing.step == "start CUDA"; });
  }
  const std::string imported_digest = importer.receive();
  if (imported_digest != digest) {
    throw Failure("mismatch",
                  "the importer reads other bytes than the exporter holds; "
                  "`cuvis-cuda doctor` tries each backend");
  }
  const std::string picture = importer.receive();
  const StreamReport stream = stream_to_two_subscribers(cube, format_token(shared));
  const StreamReport waterfall = draw_waterfall(cube, png_path);

  const Description image = cube.description();
  const Backend backend = shared.info().backend;
  console::Lines lines = image_lines(image);
  lines.insert(
      lines.end(),
      {memory_row(cube.size(), location.device, backend),
       row("exporter", format_text("process {:<7} sha256 {}", getpid(), digest)),
       row("importer", format_text("process {:<7} sha256 {}", importer.pid(), imported_digest)),
       row("result", "the checksums match: both processes see the same bytes"),
       row("picture", picture), ""});
  std::ranges::copy(stream.lines, std::back_inserter(lines));
  lines.emplace_back();
  std::ranges::copy(waterfall.lines, std::back_inserter(lines));
  lines.emplace_back();
  std::ranges::move(format_timings(timings), std::back_inserter(lines));
  console::report({{"device", device_json(location.device)},
                   {"backend", backend_name(backend)},
                   {"bytes", cube.size()},
                   {"exporter", {{"pid", getpid()}, {"sha256", digest}}},
                   {"importer", {{"pid", importer.pid()}, {"sha256", imported_digest}}},
                   {"stream", stream.json},
                   {"waterfall", waterfall.json},
                   {"timings", timings_json(timings)},
                   {"picture", {{"path", png_path}}},
                   {"image", image_json(image)}},
                  lines);
}

}  // namespace cli
