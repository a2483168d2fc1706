#include <atomic>
#include <string>
#include <thread>

#include "cubes.hpp"

namespace {

// A resolver for the length of a scope, which gives the answer that it is told to.
struct Sdk {
  CUVIS_STATUS status = status_ok;
  CUVIS_CUDA_MEM image = 0;
  std::string asked;

  Sdk() { REQUIRE_OK(cuvis_cuda_measurement_set_resolver(resolve, this)); }
  Sdk(const Sdk&) = delete;
  Sdk& operator=(const Sdk&) = delete;
  ~Sdk() { cuvis_cuda_measurement_set_resolver(nullptr, nullptr); }

  static CUVIS_STATUS resolve(CUVIS_MESU mesu, const char* key, CUVIS_CUDA_MEM* found, void* user) {
    auto& sdk = *static_cast<Sdk*>(user);
    sdk.asked += std::to_string(mesu) + " " + key + "\n";
    *found = sdk.image;
    return sdk.status;
  }
};

CUVIS_STATUS get_cube(CUVIS_MESU mesu) {
  CUVIS_CUDA_IMBUFFER cube{};
  const CUVIS_STATUS status = cuvis_measurement_get_data_image_cuda(mesu, "cube", &cube);
  if (status == status_ok) cuvis_cuda_mem_free(&cube.handle);
  return status;
}

}  // namespace

TEST_CASE("a small number is not this library's before a resolver is set or after it is removed") {
  CHECK_FAILS(get_cube(7), HANDLE, "7", "not this library's");
  {
    Sdk sdk;
    sdk.image = test::image_of_text("cube");
    REQUIRE_OK(get_cube(7));
  }
  CHECK_FAILS(get_cube(7), HANDLE, "7", "not this library's");
}

TEST_CASE("a resolver is asked about the SDK's numbers and no others") {
  Sdk sdk;
  sdk.status = status_no_measurement;
  test::Mesu ours = test::measurement_of_text("ours");
  const CUVIS_MESU stale = ours;
  REQUIRE_OK(get_cube(ours));
  ours.reset();
  for (const CUVIS_MESU mesu : {stale, 0, -1, int{CUVIS_CUDA_FIRST_HANDLE}}) {
    CHECK_FAILS(get_cube(mesu), HANDLE, "");
  }
  CHECK_EQ(sdk.asked, "");

  CUVIS_CUDA_MEM image = 0;
  get_cube(1);
  cuvis_cuda_measurement_get_image(CUVIS_CUDA_FIRST_HANDLE - 1, "dark", &image);
  CHECK_EQ(sdk.asked, "1 cube\n1073741823 dark\n");
}

TEST_CASE("a resolver's status reaches the caller of either getter") {
  Sdk sdk;
  for (const CUVIS_STATUS status : {status_error, status_timeout, status_no_measurement,
                                    status_not_available, status_not_processed}) {
    sdk.status = status;
    CUVIS_CUDA_MEM image = 0;
    CHECK_EQ(cuvis_cuda_measurement_get_image(5, "cube", &image), status);
    CHECK_EQ(image, 0);
    CHECK_EQ(get_cube(5), status);
    CHECK(std::string(cuvis_cuda_last_error_msg())
              .starts_with("cuvis_measurement_get_data_image_cuda"));
  }
}

TEST_CASE("the handle that a resolver gives up is freed with the caller's") {
  Sdk sdk;
  sdk.image = test::image_of_text("first");
  test::Mem image;
  REQUIRE_OK(cuvis_cuda_measurement_get_image(1, "cube", image.out()));
  CHECK_EQ(test::text_of(image), "first");
  image.reset();

  sdk.image = test::image_of_text("second");
  REQUIRE_OK(get_cube(2));
  CHECK(test::eventually([] { return test::counters().live_bytes == 0; }));
}

TEST_CASE("a resolver's answer that is no image is refused and not leaked") {
  Sdk sdk;
  CHECK_NE(get_cube(1), status_ok);
  REQUIRE_OK(cuvis_cuda_mem_alloc(test::device(), 8, CUVIS_CUDA_IPC_BACKEND_AUTO, &sdk.image));
  CHECK_NE(get_cube(1), status_ok);
  CHECK(test::eventually([] { return test::counters().live_bytes == 0; }));
}

TEST_CASE("a second resolver is refused and the first stays") {
  Sdk sdk;
  sdk.status = status_not_stored;
  const cuvis_cuda_resolver_t second = [](CUVIS_MESU, const char*, CUVIS_CUDA_MEM*, void*) {
    return status_no_view;
  };
  CHECK_FAILS(cuvis_cuda_measurement_set_resolver(second, nullptr), ARGUMENT, "resolver");
  CHECK_EQ(get_cube(1), status_not_stored);
}

TEST_CASE("removing a resolver waits for its running call") {
  static std::atomic<bool> started = false;
  static std::atomic<bool> finished = false;
  const cuvis_cuda_resolver_t slow = [](CUVIS_MESU, const char*, CUVIS_CUDA_MEM*, void*) {
    started = true;
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    finished = true;
    return status_no_view;
  };
  REQUIRE_OK(cuvis_cuda_measurement_set_resolver(slow, nullptr));
  const std::jthread caller([] { get_cube(1); });
  REQUIRE(test::eventually([] { return started.load(); }));
  REQUIRE_OK(cuvis_cuda_measurement_set_resolver(nullptr, nullptr));
  CHECK(finished.load());
}
