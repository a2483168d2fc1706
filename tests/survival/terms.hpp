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

inline std::string cube(uint64_t seed) { return test::pattern(kCubeBytes, seed); }

inline void expect(bool holds, const char* otherwise) {
  if (!holds) throw std::logic_error(otherwise);
}

inline void expect_cube(CUVIS_CUDA_MEM mem, uint64_t seed) {
  std::string bytes(kCubeBytes, '\0');
  test::check(cuvis_cuda_mem_download(mem, 0, bytes.data(), bytes.size()));
  expect(bytes == cube(seed), "a cube has wrong bytes");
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
