// Runs the threads that compress and decode blocks, also in the builds with sanitizers.
#include <doctest/doctest.h>

#include <numeric>

#include "image/image.hpp"
#include "io/save.hpp"
#include "io/slabs.hpp"
#include "os/shared_library.hpp"
#include "support/files.hpp"
#include "support/target.hpp"

using namespace cuvis_cuda::impl;

TEST_CASE("a compressed TIFF file of many strips loads as it was saved") {
  SKIP_UNLESS(find_symbol("libtiff.so.6", "TIFFClientOpen") != nullptr ||
                  find_symbol("libtiff.so.5", "TIFFClientOpen") != nullptr,
              "needs libtiff");
  const test::TemporaryFolder folder;
  Device& host = device_at(CUVIS_CUDA_DEVICE_HOST);
  for (const int32_t layout : {CUVIS_CUDA_LAYOUT_BIP, CUVIS_CUDA_LAYOUT_BSQ}) {
    // Larger than a batch of the writer, and than a window that is decoded before it is asked for.
    const Geometry geometry{701, 703, 9, CUVIS_CUDA_FORMAT_UINT32, layout};
    const auto saved = allocate_image(host, geometry);
    const std::span values(reinterpret_cast<uint32_t*>(pointer_to(saved->start())),
                           geometry.bytes() / sizeof(uint32_t));
    std::iota(values.begin(), values.end(), 0);
    save_images(folder / "a.tif", {{kCubeKey, saved}}, {.is_compressed = true}, {});

    const auto loaded = allocate_image(host, geometry);
    read_window(*open_cube(folder / "a.tif"), Selection(geometry), layout, *loaded,
                [](uint64_t /*done*/) {});
    CHECK(std::memcmp(pointer_to(loaded->start()), values.data(), geometry.bytes()) == 0);
  }
}
