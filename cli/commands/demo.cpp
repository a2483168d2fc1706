#include <unistd.h>

#include <chrono>
#include <optional>
#include <vector>

#include "base/child.hpp"
#include "base/console.hpp"
#include "base/files.hpp"
#include "commands/commands.hpp"
#include "cube/contents.hpp"
#include "cube/description.hpp"
#include "cube/library.hpp"
#include "cube/token.hpp"
#include "demo/scene.hpp"
#include "demo/stream.hpp"
#include "picture/picture.hpp"

namespace cli {
namespace {

using console::row;

constexpr const char* kDemoImporter = "demo-importer";
// A longer load would only try the user's patience a second time.
constexpr double kLongestRepeatedMs = 1000;

template <class Work>
double milliseconds_for(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

// A step's first time in a process includes set-up that later ones reuse.
struct Timing {
  std::string side;
  std::string step;
  double first_ms = 0;
  std::optional<double> again_ms;
};

// Asking for a GPU's free memory starts the driver and the context, and nothing else.
Placement start_cuda(const Arguments& arguments) {
  const Placement placement = choose_placement(arguments);
  if (placement.device != kHostDevice) cuvis_cuda::available_memory(placement.device);
  return placement;
}

Timing timed_load(const std::string& path, Placement placement, Buffer& cube) {
  const auto load = [&] { cube = load_cube(path, placement); };
  Timing timing{"exporter", "load", milliseconds_for(load)};
  if (timing.first_ms < kLongestRepeatedMs) {
    cube.reset();
    show_library_warnings(false);
    timing.again_ms = milliseconds_for(load);
    show_library_warnings(true);
  }
  return timing;
}

Timing timed_export(const Buffer& cube, cuvis_cuda::Export& shared) {
  const auto share = [&] { shared = cuvis_cuda::Export(cube); };
  const double first_ms = milliseconds_for(share);
  shared.reset();
  return {"exporter", "export", first_ms, milliseconds_for(share)};
}

// Answers with three times, its checksum and the picture's summary.
void import_and_draw(const Arguments& arguments) {
  parent::serve([&] {
    const Payload payload = payload_of(parent::receive());
    Buffer cube;
    const auto map = [&] {
      cube = cuvis_cuda::open_payload(payload.data(), payload.size(), {.read_only = true});
    };
    parent::send(text("{}", milliseconds_for([&] { start_cuda(arguments); })));
    parent::send(text("{}", milliseconds_for(map)));
    cube.reset();
    parent::send(text("{}", milliseconds_for(map)));

    Picture picture(cube.description(), arguments.required("--png"));
    parent::send(checksum(cube, [&](auto piece) { picture.add(piece); }));
    picture.save();
    parent::send(picture.summary());
  });
}

console::Lines table_of(const std::vector<Timing>& timings) {
  console::Lines lines{row("time in ms", text("{:<13} {:>10} {:>10}", "", "first", "again"))};
  for (const auto& [side, step, first_ms, again_ms] : timings) {
    lines.push_back(row("  " + side, text("{:<13} {:10.3f}{}", step, first_ms,
                                          again_ms ? text(" {:10.3f}", *again_ms) : "")));
  }
  return lines;
}

Json json_of(const std::vector<Timing>& timings) {
  std::vector<Json> steps;
  steps.reserve(timings.size());
  for (const auto& [side, step, first_ms, again_ms] : timings) {
    steps.push_back(Json::object(
        {{"side", side}, {"step", step}, {"first_ms", first_ms}, {"again_ms", again_ms}}));
  }
  return Json::array(steps);
}

void demo(const Arguments& arguments) {
  const auto file = arguments.optional("FILE");
  const std::string png_path = arguments.optional("--png").value_or("cuvis-cuda-demo.png");
  Placement placement;
  std::vector<Timing> timings{
      {"exporter", "start CUDA", milliseconds_for([&] { placement = start_cuda(arguments); })}};

  Buffer cube;
  std::optional<std::string> generated_digest;
  if (file) {
    timings.push_back(timed_load(*file, placement, cube));
  } else {
    const TemporaryFolder folder;
    const std::string path = folder.path() + "/scene.hdr";
    generated_digest = write_scene(path);
    timings.push_back(timed_load(path, placement, cube));
  }
  cuvis_cuda::Export shared;
  timings.push_back(timed_export(cube, shared));
  const std::string digest = checksum(cube);
  if (generated_digest && digest != *generated_digest) {
    throw Failure("mismatch", text("the cube on {} differs from the scene that was loaded",
                                   device_title(placement.device)));
  }

  Child importer("importing",
                 {kDemoImporter, "--device=" + device_word(placement.device), "--png=" + png_path});
  importer.send(token_of(shared.payload()));
  const auto next_time = [&] { return std::stod(importer.receive()); };
  timings.push_back({"importer", "start CUDA", next_time()});
  timings.push_back({"importer", "open", next_time(), next_time()});
  if (placement.device == kHostDevice) {
    std::erase_if(timings, [](const Timing& timing) { return timing.step == "start CUDA"; });
  }
  const std::string imported_digest = importer.receive();
  if (imported_digest != digest) {
    throw Failure("mismatch",
                  "the importer reads other bytes than the exporter holds; "
                  "`cuvis-cuda doctor` tries each backend");
  }
  const std::string picture = importer.receive();
  const StreamReport stream = stream_to_two_subscribers(cube, token_of(shared.payload()));

  const Description image = cube.description();
  const std::string backend = backend_word(shared.info().backend);
  console::Lines lines = lines_about(image);
  lines.insert(lines.end(),
               {row("memory", text("{} on {}, backend {}", readable_size(cube.size()),
                                   device_title(placement.device), backend)),
                row("exporter", text("process {:<7} sha256 {}", getpid(), digest)),
                row("importer", text("process {:<7} sha256 {}", importer.pid(), imported_digest)),
                row("result", "the checksums match: both processes see the same bytes"),
                row("picture", picture), ""});
  std::ranges::copy(stream.lines, std::back_inserter(lines));
  lines.emplace_back();
  std::ranges::move(table_of(timings), std::back_inserter(lines));
  console::report(
      Json::object(
          {{"device", device_json(placement.device)},
           {"backend", backend},
           {"bytes", cube.size()},
           {"exporter", Json::object({{"pid", getpid()}, {"sha256", digest}})},
           {"importer", Json::object({{"pid", importer.pid()}, {"sha256", imported_digest}})},
           {"stream", stream.json},
           {"timings", json_of(timings)},
           {"picture", Json::object({{"path", png_path}})},
           {"image", json_about(image)}}),
      lines);
}

}  // namespace

Command demo_command() {
  return {
      .name = "demo",
      .summary = "Share and stream a cube between processes, with checks, timings and a picture",
      .options = {{"FILE", "", "An ENVI file; by default a generated 410 x 410 x 164 scene"},
                  device_option(),
                  backend_option(),
                  {.name = "--png",
                   .value_name = "X.png",
                   .help = "Where the picture goes; by default cuvis-cuda-demo.png",
                   .extension = ".png"}},
      .examples = R"(Examples:
  cuvis-cuda demo
  cuvis-cuda demo scan.hdr --png scan.png
  cuvis-cuda demo --backend pool --json)",
      .run = demo};
}

Command demo_importer_command() {
  return {.name = kDemoImporter,
          .options = {device_option(), {.name = "--png", .value_name = "X.png", .required = true}},
          .run = import_and_draw};
}

}  // namespace cli
