#include "survival/scenarios.hpp"

#include <unistd.h>

#include "survival/terms.hpp"

using namespace test;

namespace survival {
namespace {

using Conversion = Owner<cuvis_cuda_conversion_free>;

constexpr cuvis_cuda_subscriber_options_t kEveryFrame{.policy = CUVIS_CUDA_POLICY_EVERY};

struct Stream {
  void* handle = nullptr;

  explicit Stream(const Calls& ok) { ok(cuvis_cuda_stream_create(device(), &handle)); }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() { cuvis_cuda_stream_free(&handle); }
};

std::string name_for_thread() { return "survival-" + std::to_string(gettid()); }

std::string through(int backend) {
  constexpr std::array kNames{"AUTO", "POOL", "LEGACY", "VMM"};
  return std::string(" through ") + (backend == CUVIS_CUDA_IPC_BACKEND_HOST
                                         ? "HOST"
                                         : kNames.at(static_cast<size_t>(backend)));
}

void expect_bytes(const Calls& ok, CUVIS_CUDA_MEM mem, const std::string& expected) {
  std::string bytes(expected.size(), '\0');
  ok(cuvis_cuda_mem_download(mem, 0, bytes.data(), bytes.size()));
  expect(bytes == expected, "a buffer has wrong bytes");
}

Mem make_cube(const Calls& ok, int backend) {
  Mem image;
  ok(cuvis_cuda_image_create(device(), &kCube, cube(1).data(), backend, image.out()));
  return image;
}

void allocate_and_free(const Calls& ok, int backend) {
  const Stream stream(ok);
  Mem first = make_cube(ok, backend);
  ok(cuvis_cuda_mem_free_async(first.out(), stream.handle));
  expect_bytes(ok, make_cube(ok, backend), cube(1));
}

void transfer_in_stream_order(const Calls& ok) {
  const Stream stream(ok);
  Mem pinned;
  ok(cuvis_cuda_mem_alloc_pinned(device(), kCubeBytes, pinned.out()));
  const Mem image = make_cube(ok, kAuto);
  ok(cuvis_cuda_mem_fill_async(image, 0, 'x', 1, 8, stream.handle));
  ok(cuvis_cuda_mem_copy_async(pinned, 0, image, 0, kCubeBytes, stream.handle));
  ok(cuvis_cuda_stream_synchronize(device(), stream.handle));
  expect_bytes(ok, pinned, cube(1).replace(0, 8, 8, 'x'));
}

void transfer_in_chunks(const Calls& ok, const std::string& bytes) {
  Mem mem;
  ok(cuvis_cuda_mem_alloc_from(device(), bytes.data(), bytes.size(), kAuto, mem.out()));
  expect_bytes(ok, mem, bytes);
}

// The file is BSQ, so loading it reorders it.
void save_and_load(const Calls& ok, const std::string& folder) {
  const std::string path = folder + "/" + name_for_thread() + ".hdr";
  auto planes = kCube;
  planes.layout = CUVIS_CUDA_LAYOUT_BSQ;
  const std::string bytes = cube(1);
  Mem image;
  Mesu saved;
  ok(cuvis_cuda_image_create(device(), &planes, bytes.data(), kAuto, image.out()));
  ok(cuvis_cuda_measurement_create(saved.out()));
  ok(cuvis_cuda_measurement_put_image(saved, "cube", image));
  ok(cuvis_cuda_measurement_save(saved, path.c_str(), nullptr));

  Mesu loaded;
  Mem pixels;
  ok(cuvis_cuda_measurement_load(path.c_str(), device(), nullptr, loaded.out()));
  ok(cuvis_cuda_measurement_get_image(loaded, "cube", pixels.out()));
  std::string expected;
  const uint64_t area = kCube.width * kCube.height;
  for (uint64_t index = 0; index < area * kCube.channels; ++index) {
    expected += bytes.substr(2 * (index % kCube.channels * area + index / kCube.channels), 2);
  }
  expect_bytes(ok, pixels, expected);
}

void export_to(Peer& peer, const Calls& ok, int born_in, int backend) {
  const Mem image = make_cube(ok, born_in);
  Ipc ipc;
  Descriptor descriptor{};
  ok(cuvis_cuda_ipc_handle_create(image, backend, ipc.out()));
  ok(cuvis_cuda_ipc_get_descriptor(ipc, &descriptor));
  const std::string answer =
      peer.ask("verify " + std::to_string(ok.patience_ms) + " 1 " + to_hex(descriptor), 1);
  if (answer.starts_with(std::to_string(CUVIS_CUDA_ERROR_TIMEOUT) + " ")) throw Refusal(answer);
  expect(answer == "ok", answer.c_str());
}

void open_from(const Descriptor& descriptor, const Calls& ok) {
  auto options = open_options(0);
  options.timeout_ms = static_cast<uint32_t>(ok.patience_ms);
  Mem mem;
  ok(cuvis_cuda_ipc_open(&descriptor, &options, mem.out()));
  expect_bytes(ok, mem, cube(1));
}

Subscriber subscribe(const Calls& ok, const std::string& channel,
                     cuvis_cuda_subscriber_options_t options) {
  options.struct_size = sizeof options;
  options.timeout_ms = static_cast<uint64_t>(ok.patience_ms);
  Subscriber subscriber;
  ok(cuvis_cuda_subscriber_create(channel.c_str(), &options, subscriber.out()));
  return subscriber;
}

Mem receive(const Calls& ok, CUVIS_CUDA_SUBSCRIBER subscriber, const std::string& expected) {
  Mem frame;
  ok(cuvis_cuda_subscriber_receive(subscriber, Calls().patience_ms, frame.out()));
  expect_bytes(ok, frame, expected);
  return frame;
}

Publisher open_channel(const Calls& ok, const cuvis_cuda_image_description_t& description,
                       cuvis_cuda_publisher_options_t options = {}) {
  options.struct_size = sizeof options;
  Publisher publisher;
  ok(cuvis_cuda_publisher_create(name_for_thread().c_str(), device(), &description, &options,
                                 publisher.out()));
  return publisher;
}

void send(const Calls& ok, CUVIS_CUDA_PUBLISHER publisher, const std::string& bytes) {
  ok(cuvis_cuda_publisher_publish_from(publisher, bytes.data(), bytes.size(), Calls().patience_ms,
                                       nullptr));
}

void publish_and_receive(const Calls& ok) {
  const Stream stream(ok);
  const Publisher publisher = open_channel(ok, kCube);
  const Subscriber subscriber = subscribe(ok, name_for_thread(), kEveryFrame);
  ok(cuvis_cuda_publisher_publish_from(publisher, cube(1).data(), kCubeBytes, 0, nullptr));
  Mem slot;
  ok(cuvis_cuda_publisher_acquire(publisher, 0, slot.out()));
  ok(cuvis_cuda_mem_fill_async(slot, 0, 'x', 1, kCubeBytes, stream.handle));
  const cuvis_cuda_publish_options_t options{.struct_size = sizeof options,
                                             .stream = stream.handle};
  ok(cuvis_cuda_publisher_publish(publisher, slot.out(), &options));
  receive(ok, subscriber, cube(1));
  receive(ok, subscriber, std::string(kCubeBytes, 'x'));
}

// The last window crosses the end of a ring that is not mapped twice, and so is copied.
void stream_lines(const Calls& ok, int backend) {
  const Publisher publisher =
      open_channel(ok, kLine, {.slots = 8, .backend = backend, .flags = CUVIS_CUDA_PUBLISHER_LIVE});
  const Subscriber subscriber =
      subscribe(ok, name_for_thread(), {.policy = CUVIS_CUDA_POLICY_EVERY, .window = 3, .step = 2});
  send(ok, publisher, lines(1, 7));
  for (const uint64_t first : {1U, 3U, 5U}) receive(ok, subscriber, lines(first, 3));
  send(ok, publisher, lines(8, 2));
  receive(ok, subscriber, lines(7, 3));
  auto counts = sized<cuvis_cuda_subscriber_counters_t>();
  ok(cuvis_cuda_subscriber_get_counters(subscriber, &counts));
  expect(counts.received == 9 && counts.skipped + counts.missed == 0, "lines are miscounted");
}

void stream_measurement(const Calls& ok) {
  const Mesu images = measurement(ok, 1);
  Publisher publisher;
  ok(cuvis_cuda_publisher_create_like(name_for_thread().c_str(), device(), images, nullptr,
                                      publisher.out()));
  const Subscriber subscriber = subscribe(ok, name_for_thread(), kEveryFrame);
  ok(cuvis_cuda_publisher_publish_measurement(publisher, images, 0, nullptr));
  expect_bytes(ok, pan_of(ok, receive(ok, subscriber, cube(1))), cube(2));
}

void follow_successor(const Calls& ok) {
  Publisher publisher = open_channel(ok, kLine, {.slots = 8});
  const Subscriber subscriber = subscribe(
      ok, name_for_thread(),
      {.flags = CUVIS_CUDA_SUBSCRIBE_FOLLOW, .policy = CUVIS_CUDA_POLICY_EVERY, .window = 2});
  send(ok, publisher, lines(1, 3));
  ok(cuvis_cuda_publisher_free(publisher.out()));
  publisher = open_channel(ok, kLine, {.slots = 8});
  send(ok, publisher, lines(4, 2));
  receive(ok, subscriber, lines(1, 2));
  receive(ok, subscriber, lines(4, 2));
}

// The recorder and the player work on threads of their own.
void record_and_play(const Calls& ok) {
  const TemporaryFolder folder;
  const std::string& path = folder.path();
  const std::string name = name_for_thread();
  {
    const Publisher publisher = open_channel(ok, kLine, {.slots = 8});
    const cuvis_cuda_recorder_options_t two{.struct_size = sizeof two, .count = 2};
    Owner<cuvis_cuda_recorder_free> recorder;
    ok(cuvis_cuda_recorder_create(name.c_str(), path.c_str(), &two, recorder.out()));
    send(ok, publisher, lines(1, 2));
    ok(cuvis_cuda_recorder_stop(recorder));
  }
  const cuvis_cuda_player_options_t options{.struct_size = sizeof options, .subscribers = 1};
  const char* paths = path.c_str();
  Owner<cuvis_cuda_player_free> player;
  ok(cuvis_cuda_player_create(name.c_str(), device(), &paths, 1, &options, player.out()));
  const Subscriber subscriber =
      subscribe(ok, name, {.policy = CUVIS_CUDA_POLICY_EVERY, .window = 2});
  int has_ended = 0;
  ok(cuvis_cuda_player_wait(player, ok.patience_ms, &has_ended));
  receive(ok, subscriber, lines(1, 2));
}

// A cube that is its own dark reference leaves only the offset, which is 'x'.
Conversion plan_for(const Calls& ok, const cuvis_cuda_image_description_t& source,
                    CUVIS_CUDA_MEM dark) {
  const double offset = 'x';
  const cuvis_cuda_conversion_options_t options{.struct_size = sizeof options,
                                                .format = CUVIS_CUDA_FORMAT_UINT8,
                                                .dark = dark,
                                                .offset = &offset,
                                                .offset_count = 1};
  Conversion conversion;
  ok(cuvis_cuda_conversion_create(device(), &source, &options, conversion.out()));
  return conversion;
}

void convert(const Calls& ok) {
  const Mem image = make_cube(ok, kAuto);
  const Conversion conversion = plan_for(ok, kCube, image);
  Mem result;
  ok(cuvis_cuda_conversion_run(conversion, image, nullptr, result.out()));
  expect_bytes(ok, result, std::string(kCubeBytes / 2, 'x'));
}

// The publisher converts on a thread of its own, whose failure the next publish reports.
void convert_lines(const Calls& ok) {
  auto one_line = kLine;
  one_line.height = 1;
  Mem dark;
  ok(cuvis_cuda_image_create(device(), &one_line, cube(1).data(), kAuto, dark.out()));
  const Publisher publisher = open_channel(
      ok, kLine,
      {.slots = 8, .flags = CUVIS_CUDA_PUBLISHER_LIVE, .conversion = plan_for(ok, kLine, dark)});
  const Subscriber subscriber = subscribe(ok, name_for_thread(), kEveryFrame);
  Mem line;
  CUVIS_STATUS status = status_timeout;
  for (int tries = 0; status == status_timeout && tries < 300; ++tries) {
    send(ok, publisher, cube(1));
    status = cuvis_cuda_subscriber_receive(subscriber, 100, line.out());
  }
  ok(status);
  expect_bytes(ok, line, std::string(kCubeBytes / 2, 'x'));
}

// The simulated driver accepts the launch, and does not run it.
void load_and_launch(const Calls& ok, const std::string& path) {
  Owner<cuvis_cuda_module_free> module;
  Owner<cuvis_cuda_function_free> add;
  Mem value;
  CUVIS_CUDA_MEM_VIEW view{};
  ok(cuvis_cuda_module_load_file(device(), path.c_str(), nullptr, module.out()));
  ok(cuvis_cuda_module_get_function(module, "add", add.out()));
  ok(cuvis_cuda_mem_alloc_from(device(), "aaaa", 4, kAuto, value.out()));
  ok(cuvis_cuda_mem_get_view(value, &view));
  const uint32_t amount = 1;
  const std::array<const void*, 2> arguments{static_cast<const void*>(&view.device_ptr), &amount};
  const cuvis_cuda_launch_t shape{.struct_size = sizeof shape, .block = {1}};
  ok(cuvis_cuda_function_launch(add, &shape, arguments.data(), arguments.size()));
  expect_bytes(ok, value, on_gpu() ? "baaa" : "aaaa");
}

}  // namespace

void Calls::operator()(CUVIS_STATUS status) const {
  if (status != status_ok) throw Refusal(cuvis_cuda_last_error_msg());
  after_each();
}

Scenarios Stage::allocations() {
  Scenarios scenarios;
  for (const int backend : backends()) {
    scenarios.push_back({"allocate and free" + through(backend),
                         [=](const Calls& ok) { allocate_and_free(ok, backend); }});
  }
  return scenarios;
}

Scenarios Stage::transfers() {
  return {{"transfer in stream order", transfer_in_stream_order},
          {"transfer in chunks",
           [bytes = pattern(kMiB + 1, 1)](const Calls& ok) { transfer_in_chunks(ok, bytes); }}};
}

Scenarios Stage::files() const {
  return {{"save and load", [this](const Calls& ok) { save_and_load(ok, folder_.path()); }}};
}

Scenarios Stage::sharing() {
  Scenarios scenarios;
  for (const int backend : backends()) {
    const auto descriptor = from_hex<Descriptor>(peer_.ask("share", backend, 1));
    scenarios.push_back({"export" + through(backend), [this, backend](const Calls& ok) {
                           export_to(peer_, ok, backend, backend);
                         }});
    scenarios.push_back(
        {"open" + through(backend), [=](const Calls& ok) { open_from(descriptor, ok); }});
  }
  if (on_host()) return scenarios;
  scenarios.push_back({"export a snapshot", [this](const Calls& ok) {
                         export_to(peer_, ok, CUVIS_CUDA_IPC_BACKEND_LEGACY,
                                   CUVIS_CUDA_IPC_BACKEND_VMM);
                       }});
  return scenarios;
}

Scenarios Stage::channels() {
  const std::string channel = name_for_thread() + "-peer";
  const std::string answer = peer_.ask("publish " + channel, kAuto);
  expect(answer == "ok", answer.c_str());
  return {{"publish and receive", publish_and_receive},
          {"receive from another process",
           [=](const Calls& ok) { receive(ok, subscribe(ok, channel, {}), cube(1)); }}};
}

Scenarios Stage::cameras() {
  Scenarios scenarios{{"stream a measurement", stream_measurement},
                      {"convert lines", convert_lines}};
  for (const int backend : backends()) {
    scenarios.push_back(
        {"stream lines" + through(backend), [=](const Calls& ok) { stream_lines(ok, backend); }});
  }
  return scenarios;
}

Scenarios Stage::background_work() {
  return {{"follow a successor", follow_successor}, {"record and play", record_and_play}};
}

Scenarios Stage::conversions() { return {{"plan and run a conversion", convert}}; }

Scenarios Stage::modules() {
  if (on_host()) return {};
  return {{"load a module and launch", [path = built("test_code/kernels.ptx")](const Calls& ok) {
             load_and_launch(ok, path);
           }}};
}

Scenarios Stage::all() {
  Scenarios scenarios;
  for (const Scenarios& some : {allocations(), transfers(), files(), sharing(), channels(),
                                cameras(), conversions(), modules()}) {
    scenarios.insert(scenarios.end(), some.begin(), some.end());
  }
  return scenarios;
}

bool Stage::is_peer_left_alone() {
  return eventually([&] { return peer_.ask("is_alone") == "yes"; });
}

}  // namespace survival
