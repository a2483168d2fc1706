// Built twice: SDK_IS_FIRST tells which of the SDK and the library is linked first.
#include "bridge.h"
#include "cubes.hpp"
#include "cuvis_cuda.hpp"

#if SDK_IS_FIRST
#define BESIDE "linked after SDK 3.5, "
#else
#define BESIDE "linked before SDK 3.5, "
#endif

TEST_CASE(BESIDE "each library refuses the other's measurements") {
  REQUIRE_EQ(test::sdk_comes_first(), SDK_IS_FIRST == 1);
  CUVIS_MESU theirs = 0;
  REQUIRE_EQ(cuvis_stand_in_record("the SDK's", &theirs), status_ok);
  test::Mesu ours = test::measurement_of_text("ours");

  CUVIS_CUDA_IMBUFFER cube{};
  CHECK_FAILS(cuvis_measurement_get_data_image_cuda(theirs, "cube", &cube), HANDLE,
              "not this library's");
  CHECK_FAILS(cuvis_cuda_measurement_free(&theirs), HANDLE, "not this library's");
  CHECK_EQ(cuvis_measurement_free(ours.out()), status_error);

  CHECK_EQ(test::text_of(cuvis_cuda::get_imbuffer(ours).buffer.get()), "ours");
  CHECK_EQ(cuvis_measurement_free(&theirs), status_ok);
}

TEST_CASE(BESIDE "a resolver gives the SDK's measurements the CUDA interface") {
  int device = test::device();
  REQUIRE_OK(cuvis_cuda_measurement_set_resolver(upload_from_sdk, &device));
  CUVIS_MESU first = 0;
  CUVIS_MESU second = 0;
  REQUIRE_EQ(cuvis_stand_in_record("first", &first), status_ok);
  REQUIRE_EQ(cuvis_stand_in_record("second", &second), status_ok);
  const test::Mesu ours = test::measurement_of_text("ours");

  const cuvis_cuda::Imbuffer cube = cuvis_cuda::get_imbuffer(second);
  CHECK_EQ(cube.fields.width, 6);
  CHECK_EQ(test::text_of(cuvis_cuda::get_imbuffer(first).buffer.get()), "first");
  CHECK_EQ(test::text_of(cuvis_cuda::get_imbuffer(ours).buffer.get()), "ours");

  const CUVIS_MESU stale = second;
  REQUIRE_EQ(cuvis_measurement_free(&second), status_ok);
  CUVIS_CUDA_IMBUFFER none{};
  CHECK_EQ(cuvis_measurement_get_data_image_cuda(stale, "cube", &none), status_no_measurement);
  const cuvis_cuda::Export shared(cube.buffer);
  CHECK_EQ(test::text_of(cuvis_cuda::open_descriptor(shared.descriptor()).get()), "second");
  REQUIRE_OK(cuvis_cuda_measurement_set_resolver(nullptr, nullptr));
}
