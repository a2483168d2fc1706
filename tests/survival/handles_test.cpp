#include "api/handles.hpp"

#include <doctest/doctest.h>

#include <cstdio>
#include <map>

using cuvis_cuda::impl::Error;
using cuvis_cuda::impl::Handles;

namespace {

struct Thing {
  unsigned serial;
};

}  // namespace

TEST_CASE("survival: handle numbers that wrap around pass over the live ones") {
  constexpr uint32_t kNumbers = 1024;
  constexpr unsigned kHandles = 50 * kNumbers;
  Handles handles(kNumbers);
  std::map<CUVIS_HANDLE, unsigned> live;
  std::map<CUVIS_HANDLE, unsigned> last_given;
  for (unsigned serial = 0; serial < kHandles; ++serial) {
    CUVIS_HANDLE handle = handles.add(std::make_shared<Thing>(serial));
    REQUIRE(handle >= CUVIS_CUDA_FIRST_HANDLE);
    REQUIRE_FALSE(live.contains(handle));
    // A stale number stays an error until all the others have had their turn.
    if (last_given.contains(handle)) REQUIRE(serial - last_given[handle] >= kNumbers - live.size());
    last_given[handle] = serial;
    if (serial % 101 < 2 && live.size() < kNumbers / 2) {
      live[handle] = serial;
      continue;
    }
    const CUVIS_HANDLE stale = handle;
    REQUIRE(handles.take<Thing>(handle)->serial == serial);
    if (serial % 101 == 2) REQUIRE_THROWS_AS(handles.get<Thing>(stale), Error);
  }
  CHECK(last_given.size() == kNumbers);
  for (const auto& [handle, serial] : live) CHECK(handles.get<Thing>(handle)->serial == serial);
  std::printf("%u handles from %u numbers, past %zu that stayed live\n", kHandles, kNumbers,
              live.size());
}
