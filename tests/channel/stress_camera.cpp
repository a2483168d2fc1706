#include "channel/stress_camera.hpp"

#include <algorithm>
#include <numeric>

using namespace test;

namespace stress {
namespace {

Mem empty_image(const cuvis_cuda_image_description_t& description) {
  Mem image;
  REQUIRE_OK(cuvis_cuda_image_create(device(), &description, nullptr, kAuto, image.out()));
  return image;
}

}  // namespace

Camera::Camera(const cuvis_cuda_image_description_t& description, uint32_t slots, int backend,
               uint64_t round, Persist persist)
    : description_(description),
      bytes_(description.width * std::max<uint64_t>(description.height, 1) * description.channels *
             2),
      round_(round),
      persist_(std::move(persist)),
      dice_(round) {
  for (void*& stream : streams_) REQUIRE_OK(cuvis_cuda_stream_create(device(), &stream));
  cuvis_cuda_publisher_options_t options{sizeof options, slots, backend};
  if (is_live(round)) options.flags = CUVIS_CUDA_PUBLISHER_LIVE;
  if (has_extras(round) && description.height != 0) {
    REQUIRE_OK(cuvis_cuda_measurement_create(measurement_.out()));
    REQUIRE_OK(cuvis_cuda_measurement_put_image(measurement_, "cube", empty_image(description)));
    REQUIRE_OK(cuvis_cuda_measurement_put_image(measurement_, "pan", empty_image(kPan)));
    REQUIRE_OK(cuvis_cuda_publisher_create_like(channel(), device(), measurement_, &options,
                                                publisher_.out()));
    return;
  }
  // The conversion changes no value, but takes the lines through the converting thread.
  Owner<cuvis_cuda_conversion_free> conversion;
  if (has_extras(round)) {
    const cuvis_cuda_conversion_options_t same{.struct_size = sizeof same};
    REQUIRE_OK(cuvis_cuda_conversion_create(device(), &description, &same, conversion.out()));
    options.conversion = conversion;
  }
  REQUIRE_OK(
      cuvis_cuda_publisher_create(channel(), device(), &description, &options, publisher_.out()));
}

Camera::~Camera() {
  publisher_.reset();
  for (void*& stream : streams_) cuvis_cuda_stream_free(&stream);
}

uint64_t Camera::publish_after(uint64_t last, uint64_t end) {
  Label label{round_, last + 1};
  while (is_lost(label.first)) ++label.first;
  const Options options{.struct_size = sizeof options,
                        .user_size = sizeof label,
                        .user_data = &label,
                        .timestamp_ns = label.first,
                        .stream = streams_[dice_.below(streams_.size())],
                        .missed = label.first - last - 1};
  if (description_.height != 0) {
    publish_frame(label.first, options);
    return label.first;
  }
  const uint64_t most = dice_.one_in(3) ? 1 + dice_.below(kMaxBlock) : 1;
  uint64_t count = 1;
  while (count < most && label.first + count <= end && !is_lost(label.first + count)) ++count;
  publish_lines(label.first, count, options);
  return label.first + count - 1;
}

void Camera::publish_lines(uint64_t first, uint64_t count, Options options) {
  std::vector<uint64_t> timestamps(count);
  std::iota(timestamps.begin(), timestamps.end(), first);
  options.line_timestamps_ns = timestamps.data();
  uint64_t lines_done = 0;
  if (dice_.one_in(2)) options.lines_done = &lines_done;
  if (!dice_.one_in(8)) {
    publish_from_host(first, count, options);
    return;
  }
  cuvis_cuda_image_description_t lines = description_;
  lines.height = count;
  const Mem block = empty_image(lines);
  for (uint64_t line = 0; line < count; ++line)
    fill(block, line * bytes_, bytes_, first + line, options.stream);
  if (!dice_.one_in(4)) options.flags = CUVIS_CUDA_PUBLISH_ASYNC;
  persist_([&](int timeout_ms) {
    return cuvis_cuda_publisher_publish_image(publisher_, block, timeout_ms, &options);
  });
}

void Camera::publish_frame(uint64_t number, Options options) {
  const std::string value = std::to_string(number);
  const cuvis_cuda_metadata_t key{"number", value.c_str()};
  if (measurement_ != 0) {
    options.metadata = &key;
    options.metadata_count = 1;
  }
  const bool copies = dice_.one_in(4);
  if (copies && measurement_ == 0) {
    publish_from_host(number, 1, options);
    return;
  }
  if (copies) {
    fill_measurement(measurement_, number, options.stream);
    persist_([&](int timeout_ms) {
      return cuvis_cuda_publisher_publish_measurement(publisher_, measurement_, timeout_ms,
                                                      &options);
    });
    return;
  }
  Mem slot;
  persist_([&](int timeout_ms) {
    return cuvis_cuda_publisher_acquire(publisher_, timeout_ms, slot.out());
  });
  if (measurement_ == 0) {
    fill(slot, 0, bytes_, number, options.stream);
  } else {
    Mesu images;
    REQUIRE_OK(cuvis_cuda_frame_get_measurement(slot, images.out()));
    fill_measurement(images, number, options.stream);
  }
  if (dice_.one_in(4)) {
    REQUIRE_OK(cuvis_cuda_stream_synchronize(device(), options.stream));
    options.flags = CUVIS_CUDA_PUBLISH_COMPLETE;
  }
  REQUIRE_OK(cuvis_cuda_publisher_publish(publisher_, slot.out(), &options));
}

void Camera::publish_from_host(uint64_t first, uint64_t count, const Options& options) {
  const uint64_t each = bytes_ / sizeof(uint32_t);
  words_.resize(count * each);
  for (uint64_t index = 0; index < count; ++index) {
    for (uint64_t run = 0; run < kRuns; ++run) {
      std::ranges::fill(run_of(std::span(words_).subspan(index * each, each), run),
                        word_of(first + index, run));
    }
  }
  persist_([&](int timeout_ms) {
    return cuvis_cuda_publisher_publish_from(publisher_, words_.data(), count * bytes_, timeout_ms,
                                             &options);
  });
}

void Camera::fill(CUVIS_CUDA_MEM image, uint64_t offset, uint64_t bytes, uint64_t number,
                  void* stream) {
  const uint64_t words = bytes / sizeof(uint32_t) / kRuns;
  for (uint64_t run = 0; run < kRuns; ++run) {
    if (dice_.one_in(200)) delay(stream);
    REQUIRE_OK(cuvis_cuda_mem_fill_async(image, offset + run * words * 4, word_of(number, run), 4,
                                         words, stream));
  }
}

void Camera::fill_measurement(CUVIS_MESU measurement, uint64_t number, void* stream) {
  Mem cube;
  Mem pan;
  REQUIRE_OK(cuvis_cuda_measurement_get_image(measurement, "cube", cube.out()));
  REQUIRE_OK(cuvis_cuda_measurement_get_image(measurement, "pan", pan.out()));
  fill(cube, 0, bytes_, number, stream);
  fill(pan, 0, kPanBytes, ~number, stream);
}

}  // namespace stress
