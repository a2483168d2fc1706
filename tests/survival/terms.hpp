#pragma once

#include <stdexcept>
#include <string>

#include "support/buffers.hpp"
#include "support/served.hpp"

// What the processes of these tests agree on.
namespace survival {

using Publisher = test::Owner<cuvis_cuda_publisher_free>;
using Subscriber = test::Owner<cuvis_cuda_subscriber_free>;

constexpr uint64_t kCubeBytes = 5 * 3 * 7 * 2;
constexpr cuvis_cuda_image_description_t kCube{sizeof kCube, 5, 3, 7, CUVIS_CUDA_FORMAT_UINT16};

// A line has as many bytes as a cube.
constexpr cuvis_cuda_image_description_t kLine{sizeof kLine, 15, 0, 7, CUVIS_CUDA_FORMAT_UINT16};

inline std::string cube(uint64_t seed) { return test::pattern(kCubeBytes, seed); }

// Lines that hold the cubes of this seed and the following ones.
inline std::string lines(uint64_t seed, uint64_t count) {
  std::string bytes;
  for (uint64_t line = 0; line < count; ++line) bytes += cube(seed + line);
  return bytes;
}

// A cube of this seed, and a pan image of the next. `ok` takes the status of each call.
template <class Check>
test::Mesu measurement(const Check& ok, uint64_t seed) {
  test::Mesu images;
  ok(cuvis_cuda_measurement_create(images.out()));
  for (const char* key : {"cube", "pan"}) {
    test::Mem image;
    ok(cuvis_cuda_image_create(test::device(), &kCube, cube(seed++).data(), test::kAuto,
                               image.out()));
    ok(cuvis_cuda_measurement_put_image(images, key, image));
  }
  return images;
}

template <class Check>
test::Mem pan_of(const Check& ok, CUVIS_CUDA_MEM frame) {
  test::Mesu images;
  test::Mem pan;
  ok(cuvis_cuda_frame_get_measurement(frame, images.out()));
  ok(cuvis_cuda_measurement_get_image(images, "pan", pan.out()));
  return pan;
}

inline void expect(bool holds, const char* otherwise) {
  if (!holds) throw std::logic_error(otherwise);
}

// A window of `count` lines is checked as that many cubes.
inline void expect_cube(CUVIS_CUDA_MEM mem, uint64_t seed, uint64_t count = 1) {
  std::string bytes(count * kCubeBytes, '\0');
  test::check(cuvis_cuda_mem_download(mem, 0, bytes.data(), bytes.size()));
  expect(bytes == lines(seed, count), "a cube has wrong bytes");
}

struct Shared {
  test::Mem mem;
  test::Ipc ipc;
  CUVIS_CUDA_IPC_DESCRIPTOR descriptor{};

  Shared(int backend, uint64_t seed) {
    test::check(cuvis_cuda_mem_alloc_from(test::device(), cube(seed).data(), kCubeBytes, backend,
                                          mem.out()));
    test::check(cuvis_cuda_ipc_handle_create(mem, backend, ipc.out()));
    test::check(cuvis_cuda_ipc_get_descriptor(ipc, &descriptor));
  }
};

}  // namespace survival
