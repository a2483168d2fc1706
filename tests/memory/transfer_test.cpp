#include <cstdlib>

#include "support/driver.hpp"
#include "support/sharing.hpp"

using namespace test;

namespace {

constexpr int kHost = CUVIS_CUDA_DEVICE_HOST;

void check_copies(int from, int to) {
  for (const uint64_t size : {uint64_t{5}, 5 * kMiB + 1}) {
    CAPTURE(size);
    const std::string bytes = pattern(size, 1);
    const Mem source = buffer_of("ab" + bytes, kAuto, from);
    const Mem target = buffer_of(std::string(size + 4, '.'), kAuto, to);
    REQUIRE_OK(cuvis_cuda_mem_copy(target, 3, source, 2, size));
    CHECK((contents(target) == "..." + bytes + "."));
  }
}

}  // namespace

TEST_CASE("any interval is uploaded and downloaded, and the bytes around it stay") {
  // The largest goes round the staging area more than once.
  for (const uint64_t size : {uint64_t{1}, kMiB - 1, kMiB, 3 * kMiB + 17, 70 * kMiB + 3}) {
    CAPTURE(size);
    const std::string bytes = pattern(size + 1, size);
    const Mem mem = buffer_of(std::string(size + 10, '.'));
    REQUIRE_OK(cuvis_cuda_mem_upload(mem, 7, &bytes[1], size));
    CHECK((contents(mem) == "......." + bytes.substr(1) + "..."));
    std::string seen(size + 2, '-');
    REQUIRE_OK(cuvis_cuda_mem_download(mem, 7, &seen[1], size));
    CHECK((seen == "-" + bytes.substr(1) + "-"));
  }
}

TEST_CASE("a range past the end is refused, and an empty one does nothing") {
  const Mem mem = buffer_of("cube");
  std::string seen = "----";
  CHECK_FAILS(cuvis_cuda_mem_upload(mem, 1, "abcd", 4), ARGUMENT, "4 bytes at offset 1",
              "of 4 bytes");
  CHECK_FAILS(cuvis_cuda_mem_upload(mem, UINT64_MAX, "ab", 2), ARGUMENT, "pass the end");
  CHECK_FAILS(cuvis_cuda_mem_download(mem, 2, seen.data(), UINT64_MAX), ARGUMENT, "pass the end");
  CHECK_FAILS(cuvis_cuda_mem_copy(mem, 0, buffer_of("ab"), 0, 3), ARGUMENT, "of 2 bytes");
  REQUIRE_OK(cuvis_cuda_mem_upload(mem, 4, nullptr, 0));
  CHECK(contents(mem) + seen == "cube----");
}

TEST_CASE("a device pointer is not taken for host memory") {
  NEEDS_CUDA();
  const Mem source = allocate(4 * kMiB);
  for (const int on : {0, kHost}) {
    CHECK_FAILS(cuvis_cuda_mem_upload(allocate(4 * kMiB, kAuto, on), 0, view_of(source).device_ptr,
                                      4 * kMiB),
                ARGUMENT, "not of the host");
  }
}

TEST_CASE("threads that transfer at once each get their own bytes") {
  std::array<bool, 12> intact{};  // more than the staging area has slots
  std::vector<std::jthread> threads;
  threads.reserve(intact.size());
  for (uint64_t index = 0; index < intact.size(); ++index) {
    threads.emplace_back([&intact, index] {
      const std::string bytes = pattern(12 * kMiB + index, index);
      intact[index] = contents(buffer_of(bytes)) == bytes;
    });
  }
  threads.clear();
  for (const bool is_intact : intact) CHECK(is_intact);
}

TEST_CASE("buffers are copied on a device, and to and from the host device") {
  check_copies(device(), device());
  check_copies(device(), kHost);
  check_copies(kHost, device());
}

TEST_CASE("buffers are copied between two GPUs") {
  NEEDS_OWN_PROCESS();
  int count = 0;
  if (!on_host()) REQUIRE_OK(cuvis_cuda_device_get_count(&count));
  SKIP_UNLESS(count >= 2, "needs two GPUs");
  check_copies(0, 1);
  check_copies(1, 0);
  if (on_simulator()) CHECK(simulator::calls("cuMemcpyPeerAsync") == 4);
}

TEST_CASE("a copy between GPUs that are no peers is staged") {
  NEEDS_SIMULATOR();
  REQUIRE(setenv("SIMULATED_CUDA_NO_PEERS", "1", 1) == 0);
  check_copies(0, 1);
  CHECK(simulator::calls("cuMemcpyPeerAsync") == 0);
}

TEST_CASE("a copy between ranges that overlap is refused, through whatever handles") {
  const Mem mem = buffer_of("01234567");
  Mem slice;
  REQUIRE_OK(cuvis_cuda_mem_slice(mem, 3, 5, slice.out()));
  CHECK_FAILS(cuvis_cuda_mem_copy(mem, 3, mem, 0, 4), ARGUMENT, "overlap");
  CHECK_FAILS(cuvis_cuda_mem_copy(mem, 0, slice, 0, 4), ARGUMENT, "overlap");
  const Mem second_mapping = open(Exported(mem).descriptor, CUVIS_CUDA_OPEN_READ_ONLY);
  CHECK_FAILS(cuvis_cuda_mem_copy(mem, 1, second_mapping, 0, 4), ARGUMENT, "overlap");
  REQUIRE_OK(cuvis_cuda_mem_copy(mem, 4, mem, 0, 4));
  CHECK(contents(mem) == "01230123");
}

TEST_CASE("a fill counts elements of 8, 16 or 32 bits") {
  const Mem mem = buffer_of(std::string(20, '.'));
  REQUIRE_OK(cuvis_cuda_mem_fill(mem, 1, 'a', 1, 2));
  REQUIRE_OK(cuvis_cuda_mem_fill(mem, 4, 0x6362, 2, 3));
  REQUIRE_OK(cuvis_cuda_mem_fill(mem, 12, 0x67666564, 4, 1));
  CHECK_FAILS(cuvis_cuda_mem_fill(mem, 2, 0, 4, 1), ARGUMENT, "not aligned to 4");
  CHECK_FAILS(cuvis_cuda_mem_fill(mem, 0, 0, 3, 1), ARGUMENT, "1, 2 or 4");
  CHECK_FAILS(cuvis_cuda_mem_fill(mem, 0, 256, 1, 1), ARGUMENT, "8 bits");
  CHECK_FAILS(cuvis_cuda_mem_fill(mem, 4, 0, 4, 5), ARGUMENT, "pass the end");
  CHECK_FAILS(cuvis_cuda_mem_fill(mem, 0, 0, 4, uint64_t{1} << 62), ARGUMENT, "pass the end");
  CHECK(contents(mem) == ".aa.bcbcbc..defg....");

  const Mem large = allocate(6 * kMiB);
  REQUIRE_OK(cuvis_cuda_mem_fill(large, 0, 0x7878, 2, 3 * kMiB));
  CHECK((contents(large) == std::string(6 * kMiB, 'x')));
}

TEST_CASE("a transfer that the driver fails half-way says so, and the next one works") {
  NEEDS_SIMULATOR();
  const std::string bytes = pattern(8 * kMiB, 1);
  const Mem mem = allocate(bytes.size());
  simulator::fail("cuMemcpyHtoDAsync", CUDA_ERROR_UNKNOWN, 3);
  CHECK_FAILS(cuvis_cuda_mem_upload(mem, 0, bytes.data(), bytes.size()), DRIVER,
              "cuMemcpyHtoDAsync");
  // More failures than there are slots, so that a lost slot would stop the next transfer.
  std::string seen(bytes.size(), '\0');
  for (unsigned skipped = 0; skipped < 12; ++skipped) {
    simulator::fail("cuMemcpyDtoHAsync", CUDA_ERROR_UNKNOWN, skipped % 4);
    CHECK_FAILS(cuvis_cuda_mem_download(mem, 0, seen.data(), seen.size()), DRIVER,
                "cuMemcpyDtoHAsync");
  }
  REQUIRE_OK(cuvis_cuda_mem_upload(mem, 0, bytes.data(), bytes.size()));
  CHECK((contents(mem) == bytes));
}
