#include "channel/channels.hpp"

using namespace test;

namespace {

using Keys = std::vector<cuvis_cuda_metadata_t>;

constexpr cuvis_cuda_image_description_t kPan{sizeof kPan, 70, 61, 1, CUVIS_CUDA_FORMAT_UINT8};
constexpr uint64_t kPanBytes = uint64_t{70} * 61;

Mem image_of(cuvis_cuda_image_description_t description, const std::string& bytes,
             const Keys& keys = {}) {
  description.metadata = keys.data();
  description.metadata_count = keys.size();
  Mem image;
  REQUIRE_OK(cuvis_cuda_image_create(device(), &description, bytes.data(), kAuto, image.out()));
  return image;
}

Mesu measurement_of(uint64_t seed, const std::vector<const char*>& others = {"pan"}) {
  Mesu mesu;
  REQUIRE_OK(cuvis_cuda_measurement_create(mesu.out()));
  const std::string gain = std::to_string(seed);
  for (const char* key : others) {
    REQUIRE_OK(cuvis_cuda_measurement_put_image(
        mesu, key, image_of(kPan, pattern(kPanBytes, seed), {{"pan gain", gain.c_str()}})));
  }
  REQUIRE_OK(cuvis_cuda_measurement_put_image(
      mesu, "cube",
      image_of(kFrame, pattern(kFrameBytes, seed), {{"sensor", "X20"}, {"tint", "1"}})));
  return mesu;
}

Pub make_measuring_publisher() {
  Pub publisher;
  REQUIRE_OK(cuvis_cuda_publisher_create_like(channel(), device(), measurement_of(0), nullptr,
                                              publisher.out()));
  return publisher;
}

CUVIS_STATUS try_send_with(CUVIS_CUDA_PUBLISHER publisher, CUVIS_MESU mesu, const Keys& keys = {}) {
  const cuvis_cuda_publish_options_t options{
      .struct_size = sizeof options, .metadata = keys.data(), .metadata_count = keys.size()};
  return cuvis_cuda_publisher_publish_measurement(publisher, mesu, kLong, &options);
}

Mem image_in(CUVIS_CUDA_MEM frame, const char* key) {
  Mesu mesu;
  REQUIRE_OK(cuvis_cuda_frame_get_measurement(frame, mesu.out()));
  Mem image;
  REQUIRE_OK(cuvis_cuda_measurement_get_image(mesu, key, image.out()));
  return image;
}

std::string key_of(CUVIS_CUDA_MEM image, const char* key) {
  const char* value = nullptr;
  return cuvis_cuda_image_get_metadata(image, key, &value) == status_ok ? value : "none";
}

}  // namespace

TEST_CASE("channel: a frame is a whole measurement, with keys of its own") {
  const Pub publisher = make_measuring_publisher();
  CHECK(status_of(publisher).images == 2);
  const Sub subscriber = subscribe(kEvery);
  REQUIRE_OK(
      try_send_with(publisher, measurement_of(1), {{"TINT", "2.5"}, {"gps", "48.4°N, 10.0°E"}}));
  REQUIRE_OK(try_send_with(publisher, measurement_of(2)));
  Mem first = receive(subscriber);
  const Mem second = receive(subscriber);
  CHECK(is_frame(first, 1));
  CHECK(key_of(first, "tint") + key_of(first, "sensor") + key_of(first, "gps") ==
        "2.5X2048.4°N, 10.0°E");
  CHECK(key_of(second, "tint") + key_of(second, "gps") == "1none");
  const Mem pan = image_in(first, "pan");
  first.reset();
  CHECK_FAILS(try_receive(subscriber), LIMIT, "quota");
  CHECK((contents(pan) == pattern(kPanBytes, 1)));
  CHECK(key_of(pan, "pan gain") == "1");
  CHECK(info_of(pan).read_only == 1);
}

TEST_CASE("channel: the vendor's getter gives a frame's images without a copy") {
  NEEDS_CUDA();
  const Pub publisher = make_measuring_publisher();
  const Sub subscriber = subscribe(kEvery);
  REQUIRE_OK(try_send_with(publisher, measurement_of(1)));
  const Mem frame = receive(subscriber);
  Mesu mesu;
  REQUIRE_OK(cuvis_cuda_frame_get_measurement(frame, mesu.out()));
  CUVIS_CUDA_IMBUFFER buffer{};
  REQUIRE_OK(cuvis_measurement_get_data_image_cuda(mesu, "cube", &buffer));
  CHECK(buffer.channels == kFrame.channels);
  CHECK(view_of(buffer.handle).device_ptr == view_of(frame).device_ptr);
  REQUIRE_OK(cuvis_cuda_mem_free(&buffer.handle));
}

TEST_CASE("channel: all images of an acquired slot can be filled in place") {
  const Pub publisher = make_measuring_publisher();
  const Sub subscriber = subscribe(kEvery);
  Mem slot = acquire(publisher);
  REQUIRE_OK(cuvis_cuda_mem_upload(slot, 0, pattern(kFrameBytes, 1).data(), kFrameBytes));
  REQUIRE_OK(
      cuvis_cuda_mem_upload(image_in(slot, "pan"), 0, pattern(kPanBytes, 9).data(), kPanBytes));
  REQUIRE_OK(cuvis_cuda_publisher_publish(publisher, slot.out(), nullptr));
  const Mem frame = receive(subscriber);
  CHECK(is_frame(frame, 1));
  CHECK((contents(image_in(frame, "pan")) == pattern(kPanBytes, 9)));
}

TEST_CASE(
    "channel: a missing or extra image, or keys past the limit, are refused, and the channel goes "
    "on") {
  const Pub publisher = make_measuring_publisher();
  const Sub subscriber = subscribe(kEvery);
  CHECK_FAILS(try_send_with(publisher, measurement_of(1, {})), ARGUMENT, "[cube, pan]",
              "lacks \"pan\"");
  CHECK_FAILS(try_send(publisher), ARGUMENT, "lacks \"pan\"");
  CHECK_FAILS(try_send_with(publisher, measurement_of(1, {"pan", "view"})), ARGUMENT,
              "also has \"view\"");
  const Mesu swapped = measurement_of(1);
  REQUIRE_OK(
      cuvis_cuda_measurement_put_image(swapped, "pan", image_of(kFrame, pattern(kFrameBytes, 1))));
  CHECK_FAILS(try_send_with(publisher, swapped), ARGUMENT, "\"pan\" images", "70 x 61 x 1",
              "5 x 3 x 7");
  const std::string longest(CUVIS_CUDA_FRAME_MAX_KEY_BYTES - 1, 'v');
  CHECK_FAILS(try_send_with(publisher, measurement_of(0), {{"ab", longest.c_str()}}), LIMIT,
              "65,536 bytes", "\"ab\"");
  CHECK_FAILS(try_send_with(publisher, measurement_of(0), {{"a", "1"}, {"A", "2"}}), ARGUMENT,
              "twice");
  CHECK_FAILS(try_send_with(publisher, measurement_of(0), {{"", "1"}}), ARGUMENT, "empty");
  REQUIRE_OK(try_send_with(publisher, measurement_of(0), {{"a", longest.c_str()}}));
  const Mem frame = receive(subscriber);
  CHECK(label_of(frame).sequence == 1);
  CHECK((key_of(frame, "a") == longest));
}

TEST_CASE(
    "channel: a published image keeps its no-data value and its time on a channel that has no "
    "keys") {
  const Pub publisher = make_publisher();
  const Sub subscriber = subscribe(kEvery);
  const std::string too_long(CUVIS_CUDA_FRAME_MAX_KEY_BYTES, 'v');
  const Keys keys{
      {"history", too_long.c_str()}, {"data ignore value", "0"}, {"acquisition time", "noon"}};
  REQUIRE_OK(cuvis_cuda_publisher_publish_image(
      publisher, image_of(kFrame, pattern(kFrameBytes, 1), keys), 0, nullptr));
  const Mem frame = receive(subscriber);
  CHECK(key_of(frame, "data ignore value") + key_of(frame, "acquisition time") +
            key_of(frame, "history") ==
        "0noonnone");
}
