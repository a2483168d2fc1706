#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <latch>
#include <random>

#include "survival/baseline.hpp"
#include "survival/scale.hpp"
#include "survival/scenarios.hpp"
#include "survival/terms.hpp"

using namespace test;
using namespace survival;

namespace {

constexpr unsigned kThreads = 16;

// Objects that all threads use, and free under each other's hands.
class Commons {
 public:
  Commons() {
    const std::string channel = "survival-commons-" + std::to_string(getpid());
    const cuvis_cuda_publisher_options_t slots{sizeof slots, 4 * kThreads};
    const cuvis_cuda_subscriber_options_t quota{sizeof quota, 0, CUVIS_CUDA_POLICY_LATEST,
                                                kThreads};
    check(cuvis_cuda_publisher_create(channel.c_str(), device(), &kCube, &slots, publisher_.out()));
    check(cuvis_cuda_subscriber_create(channel.c_str(), &quota, subscriber_.out()));
    check(cuvis_cuda_measurement_create(measurement_.out()));
    replace_image();
  }
  Commons(const Commons&) = delete;
  Commons& operator=(const Commons&) = delete;
  ~Commons() { free(image_); }

  Scenarios scenarios() {
    return {{"replace", [this](const Calls&) { replace_image(); }},
            {"share", [this](const Calls&) { share_image(); }},
            {"stream", [this](const Calls&) { pass_frame(); }},
            {"look", [this](const Calls&) { look_around(); }}};
  }

 private:
  static void free(CUVIS_CUDA_MEM mem) { cuvis_cuda_mem_free(&mem); }

  void replace_image() {
    CUVIS_CUDA_MEM image = 0;
    check(cuvis_cuda_image_create(device(), &kCube, cube(1).data(), CUVIS_CUDA_IPC_BACKEND_AUTO,
                                  &image));
    check(cuvis_cuda_measurement_put_image(measurement_, "cube", image));
    free(image_.exchange(image));
  }

  void share_image() {
    Ipc ipc;
    const CUVIS_STATUS status =
        cuvis_cuda_ipc_handle_create(image_, CUVIS_CUDA_IPC_BACKEND_AUTO, ipc.out());
    if (status != status_ok && cuvis_cuda_last_error_kind() == CUVIS_CUDA_ERROR_HANDLE) return;
    check(status);
    Descriptor descriptor{};
    Mem mem;
    const auto options = open_options(CUVIS_CUDA_OPEN_READ_ONLY);
    check(cuvis_cuda_ipc_get_descriptor(ipc, &descriptor));
    check(cuvis_cuda_ipc_open(&descriptor, &options, mem.out()));
    expect_cube(mem, 1);
  }

  // The two ends map the control pages at different addresses, so ThreadSanitizer cannot see them
  // order a slot's uses. The counter shows it the order, and excludes no one.
  void touch_slot(const std::function<void()>& touch) {
    ++touches_;
    touch();
    ++touches_;
  }

  void pass_frame() {
    const uint64_t seed = ++frames_;
    const cuvis_cuda_publish_options_t options{sizeof options, 0, sizeof seed, &seed};
    Mem slot;
    check(cuvis_cuda_publisher_acquire(publisher_, 30000, slot.out()));
    touch_slot([&] { check(cuvis_cuda_mem_upload(slot, 0, cube(seed).data(), kCubeBytes)); });
    check(cuvis_cuda_publisher_publish(publisher_, slot.out(), &options));
    Mem frame;
    const CUVIS_STATUS status = cuvis_cuda_subscriber_receive(subscriber_, 0, frame.out());
    if (status == status_timeout) return;  // another thread was first
    check(status);
    auto info = sized<cuvis_cuda_frame_info_t>();
    check(cuvis_cuda_frame_get_info(frame, &info));
    touch_slot([&] { expect_cube(frame, *static_cast<const uint64_t*>(info.user_data)); });
  }

  void look_around() {
    Mem image;
    check(cuvis_cuda_measurement_get_image(measurement_, "cube", image.out()));
    expect_cube(image, 1);
    int file = -1;
    auto info = sized<cuvis_cuda_channel_info_t>();
    auto held = sized<cuvis_cuda_mem_counters_t>();
    check(cuvis_cuda_subscriber_get_fd(subscriber_, &file));
    check(cuvis_cuda_publisher_get_info(publisher_, &info));
    check(cuvis_cuda_mem_get_counters(device(), &held));
    check(cuvis_cuda_mem_set_cache_limit(device(), held.cache_limit));
    check(cuvis_cuda_mem_trim(device()));
    check(cuvis_cuda_log_set_callback([](int, const char*, void*) {}, nullptr));
  }

  Publisher publisher_;
  Subscriber subscriber_;
  Mesu measurement_;
  std::atomic<CUVIS_CUDA_MEM> image_ = 0;
  std::atomic<uint64_t> frames_ = 0;
  std::atomic<uint64_t> touches_ = 0;
};

// Each thread runs every scenario, in an order of its own.
void run_at_once(const Scenarios& scenarios, unsigned rounds) {
  std::array<std::string, kThreads> faults;
  std::latch start(kThreads);
  std::vector<std::jthread> threads;
  threads.reserve(kThreads);
  for (unsigned number = 0; number < kThreads; ++number) {
    threads.emplace_back([&, number, order = scenarios]() mutable {
      std::mt19937 random(number);
      start.arrive_and_wait();
      for (unsigned round = 0; round < rounds; ++round) {
        std::ranges::shuffle(order, random);
        for (const Scenario& scenario : order) {
          try {
            scenario.run({});
          } catch (const std::exception& error) {
            faults[number] = scenario.name + ": " + error.what();
          }
        }
      }
    });
  }
  threads.clear();
  for (const std::string& fault : faults) CHECK(fault == "");
  std::printf("%u threads ran %zu scenarios %u times each\n", kThreads, scenarios.size(), rounds);
}

}  // namespace

TEST_CASE("threads: sixteen call everything at once") {
  Stage stage;
  Scenarios scenarios = stage.all();
  std::ranges::copy(Stage::background_work(), std::back_inserter(scenarios));
  run_at_once(scenarios, 1);  // they also race to start the library
  const std::string baseline = footprint_at_rest();
  {
    Commons commons;
    for (int weight = 0; weight < 4; ++weight) {
      std::ranges::copy(commons.scenarios(), std::back_inserter(scenarios));
    }
    run_at_once(scenarios, kIsSanitized || on_gpu() ? 2 : 8);
  }
  CHECK(stage.is_peer_left_alone());
  CHECK(footprint_nearest(baseline) == baseline);
}
