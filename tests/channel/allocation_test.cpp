#include <cstdlib>
#include <new>

#include "channel/channels.hpp"
#include "support/driver.hpp"

using namespace test;

namespace {

constinit thread_local uint64_t allocations = 0;

}  // namespace

void* operator new(size_t size) {
  ++allocations;
  if (void* memory = std::malloc(size)) return memory;
  throw std::bad_alloc();
}

[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, size_t /*size*/) noexcept {
  std::free(memory);
}

TEST_CASE("channel: a frame costs no allocation on its way through") {
  SKIP_UNLESS(!on_simulator(), "the simulated driver allocates");
  const uint64_t at_start = allocations;
  const Pub publisher = make_publisher();
  const Sub subscriber = subscribe(kEvery);
  REQUIRE(allocations > at_start);
  is_readable(subscriber, 0);
  const auto stream_frames = [&] {
    const uint64_t before = allocations;
    bool is_well = true;
    for (int count = 0; count < 1000; ++count) {
      Mem slot;
      Mem frame;
      is_well = is_well &&
                cuvis_cuda_publisher_acquire(publisher, kLong, slot.out()) == status_ok &&
                cuvis_cuda_publisher_publish(publisher, slot.out(), nullptr) == status_ok &&
                cuvis_cuda_subscriber_receive(subscriber, kLong, frame.out()) == status_ok;
    }
    const uint64_t made = allocations - before;
    CHECK(is_well);
    return made;
  };
  stream_frames();
  // On a GPU, the first frame that is freed while it is busy starts a thread.
  CHECK(std::min(stream_frames(), stream_frames()) == 0);
}
