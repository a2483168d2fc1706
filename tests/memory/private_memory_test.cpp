// Host memory is private until it is shared.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <span>

#include "support/driver.hpp"
#include "support/forked_child.hpp"
#include "support/sharing.hpp"
#include "support/shortage.hpp"

using namespace test;

namespace {

constexpr int kHostDevice = CUVIS_CUDA_DEVICE_HOST;
constexpr int kBornShared = CUVIS_CUDA_IPC_BACKEND_HOST;
constexpr uint64_t kHostSize = 5 * kMiB + 3;

Mem host_buffer(uint64_t seed, int backend = kAuto) {
  return buffer_of(pattern(kHostSize, seed), backend, kHostDevice);
}

std::span<char> bytes_at(CUVIS_CUDA_MEM mem) {
  const auto view = view_of(mem);
  return {static_cast<char*>(const_cast<void*>(view.device_ptr)), view.size};
}

bool holds(std::span<char> bytes, uint64_t seed) {
  return std::string_view(bytes.data(), bytes.size()) == pattern(bytes.size(), seed);
}

Mem slice_of(CUVIS_CUDA_MEM mem, uint64_t offset, uint64_t size) {
  Mem slice;
  REQUIRE_OK(cuvis_cuda_mem_slice(mem, offset, size, slice.out()));
  return slice;
}

void check_fork_separates(CUVIS_CUDA_MEM mem) {
  const auto bytes = bytes_at(mem);
  pattern(bytes.size(), 1).copy(bytes.data(), bytes.size());
  const ForkedChild child([&] {
    const bool kept_its_values = holds(bytes, 1);
    std::ranges::fill(bytes, 'c');
    return kept_its_values;
  });
  pattern(bytes.size(), 2).copy(bytes.data(), bytes.size());
  CHECK(child.passes());
  CHECK(holds(bytes, 2));
}

bool can_pause_writers() {
  const auto faults = static_cast<int>(syscall(SYS_userfaultfd, UFFD_USER_MODE_ONLY));
  uffdio_api handshake{.api = UFFD_API};
  const bool answers = ioctl(faults, UFFDIO_API, &handshake) == 0;
  close(faults);
  return answers && (handshake.features & UFFD_FEATURE_PAGEFAULT_FLAG_WP) != 0;
}

// As a container's default profile does.
bool forbid_userfaultfd() {
  std::array<sock_filter, 4> rules{{{BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, nr)},
                                    {BPF_JMP | BPF_JEQ | BPF_K, 0, 1, SYS_userfaultfd},
                                    {BPF_RET, 0, 0, SECCOMP_RET_ERRNO | EPERM},
                                    {BPF_RET, 0, 0, SECCOMP_RET_ALLOW}}};
  const sock_fprog filter{rules.size(), rules.data()};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

// The race with the export's copy is the point, so ThreadSanitizer must not see it.
[[gnu::no_sanitize("thread")]] void increment(volatile char& byte) {
  byte = static_cast<char>(byte + 1);
}

// Exports the start of a buffer while another thread runs rounds of writes to the rest. Returns
// how many rounds it made.
unsigned export_during(CUVIS_CUDA_MEM mem, const std::function<void()>& round) {
  std::atomic<unsigned> rounds = 0;
  {
    const std::jthread writer([&](const std::stop_token& stop) {
      for (; !stop.stop_requested(); ++rounds) round();
    });
    REQUIRE(eventually([&] { return rounds > 0; }));
    const Exported exported(slice_of(mem, 0, 1));
  }
  return rounds;
}

}  // namespace

TEST_CASE("after a fork, each process keeps its own values in host memory") {
  check_fork_separates(host_buffer(1));
  check_fork_separates(allocate(100, kAuto, kHostDevice));
}

TEST_CASE("after a fork, each process keeps its own values in pinned memory") {
  Mem pinned;
  REQUIRE_OK(cuvis_cuda_mem_alloc_pinned(device(), kHostSize, pinned.out()));
  check_fork_separates(pinned);
  const Mem on_device = allocate(kHostSize);
  REQUIRE_OK(cuvis_cuda_mem_copy(on_device, 0, pinned, 0, kHostSize));
  CHECK((contents(on_device) == pattern(kHostSize, 2)));
}

TEST_CASE("a forked child never sees its parent's next buffer in one that it inherited") {
  for (const int backend : {kAuto, kBornShared}) {
    for (const bool is_exported : {false, true}) {
      CAPTURE(backend);
      CAPTURE(is_exported);
      Mem mem = host_buffer(1, backend);
      if (is_exported) Exported{mem};
      const ForkedChild child([bytes = bytes_at(mem)] { return holds(bytes, 1); });
      mem.reset();
      const std::array next{host_buffer(2), host_buffer(2, kBornShared)};
      CHECK(child.passes());
    }
  }
}

TEST_CASE("an importer's forked child never sees the exporter's next buffer") {
  Remote exporter;
  Mem import = open(exporter.share(kBornShared, kHostSize, 1, kHostDevice));
  const ForkedChild child([bytes = bytes_at(import)] { return holds(bytes, 1); });
  import.reset();
  REQUIRE(exporter.ask("free") == "ok");
  REQUIRE(eventually([&] { return exporter.ask("leased", kHostDevice) == "0"; }));
  for (int next = 0; next < 3; ++next) exporter.share(kBornShared, kHostSize, 2, kHostDevice);
  CHECK(child.passes());
}

TEST_CASE("memory that was exported does not come back as private memory") {
  std::ignore = Exported(host_buffer(1));
  check_fork_separates(host_buffer(1));
}

TEST_CASE("a first export reuses freed shared pages, and shows nothing that they held") {
  NEEDS_OWN_PROCESS();
  std::ignore = Exported(host_buffer(1));
  REQUIRE(counters(kHostDevice).cached_bytes >= kHostSize);
  const std::string zeros(kHostSize, '\0');
  const Exported exported(buffer_of(zeros, kAuto, kHostDevice));
  CHECK(counters(kHostDevice).cached_bytes == 0);
  CHECK((contents(open(exported.descriptor)) == zeros));
}

TEST_CASE("HOST memory and exported memory are shared with a forked child") {
  const std::array shared{host_buffer(1, kBornShared), host_buffer(1)};
  const Exported exported(shared[1]);
  for (const Mem& mem : shared) {
    const auto bytes = bytes_at(mem);
    const ForkedChild child([&] { return holds(bytes, 2); });
    pattern(kHostSize, 2).copy(bytes.data(), kHostSize);
    CHECK(child.passes());
  }
}

TEST_CASE("the first export keeps a host buffer's address and contents, and shares it in place") {
  const Mem mem = host_buffer(1);
  const auto bytes = bytes_at(mem);
  const ForkedChild forked_before([&] { return holds(bytes, 1); });
  const Exported first_of_a_slice(slice_of(mem, 4097, 10));
  CHECK(contents(open(first_of_a_slice.descriptor)) == pattern(kHostSize, 1).substr(4097, 10));
  const Exported exported(mem);
  CHECK_FALSE(exported.is_snapshot());
  CHECK(bytes_at(mem).data() == bytes.data());
  Remote importer;
  REQUIRE(importer.open(exported.descriptor) == "ok");
  CHECK(importer.holds(1));
  REQUIRE(importer.ask("write", 2) == "ok");
  CHECK(holds(bytes, 2));
  CHECK(forked_before.passes());
}

TEST_CASE("20,000 small host buffers take no files, few mappings and a page each") {
  NEEDS_OWN_PROCESS();
  constexpr uint64_t kCount = 20000;
  const LoweredLimit few_files(RLIMIT_NOFILE, 1024);
  const auto mappings = [] { return std::ranges::count(read_file("/proc/self/maps"), '\n'); };
  const long files = open_files();
  const long mappings_before = mappings();
  std::vector<Mem> held;
  while (held.size() < kCount) {
    held.push_back(buffer_of(pattern(210, held.size()), kAuto, kHostDevice));
  }
  CHECK(open_files() == files);
  CHECK(mappings() - mappings_before < 2000);
  CHECK(counters(kHostDevice).live_bytes == kCount * static_cast<uint64_t>(getpagesize()));
  Remote importer;
  REQUIRE(importer.open(Exported(held[12345]).descriptor) == "ok");
  CHECK(importer.holds(12345));
}

TEST_CASE("an export of a small host buffer exposes neither its neighbours nor its predecessor") {
  NEEDS_OWN_PROCESS();
  const auto page = static_cast<size_t>(getpagesize());
  const Mem before = buffer_of("before", kAuto, kHostDevice);
  buffer_of(std::string(page, 'p'), kAuto, kHostDevice);
  const Mem mem = buffer_of("cube", kAuto, kHostDevice);
  const Mem after = buffer_of("after", kAuto, kHostDevice);
  const Exported exported(mem);
  int file = -1;
  std::memcpy(&file, exported.descriptor.blob, sizeof file);
  CHECK(read_file("/proc/self/fd/" + std::to_string(file)) == "cube" + std::string(page - 4, '\0'));
}

TEST_CASE("a first export that fails leaves the memory private and whole") {
  NEEDS_NO_UBSAN();
  NEEDS_OWN_PROCESS();
  const Exported starts_the_server(allocate(1, kAuto, kHostDevice));
  const Mem mem = host_buffer(1);
  {
    const NoFileDescriptors none;
    Ipc ipc;
    CHECK_FAILS(cuvis_cuda_ipc_handle_create(mem, kAuto, ipc.out()), SYSTEM, "ulimit -n");
  }
  CHECK(holds(bytes_at(mem), 1));
  check_fork_separates(mem);
  CHECK((contents(open(Exported(mem).descriptor)) == pattern(kHostSize, 2)));
}

TEST_CASE("when file descriptors run out, those of freed buffers are given back first") {
  NEEDS_OWN_PROCESS();
  NEEDS_NO_UBSAN();
  const Exported starts_the_server(allocate(1, kAuto, kHostDevice));
  const auto files_in_use = static_cast<rlim_t>(open_files());
  for (const int backend : {kBornShared, kAuto}) {
    for (uint64_t size = 1; size <= 40; ++size) allocate(size * kMiB, kBornShared, kHostDevice);
    const LoweredLimit few_files(RLIMIT_NOFILE, files_in_use + 10);
    const Mem mem = host_buffer(1, backend);
    CHECK((contents(open(Exported(mem).descriptor)) == pattern(kHostSize, 1)));
  }
}

TEST_CASE("no write of another thread is lost during a first export") {
  SKIP_UNLESS(can_pause_writers(), "needs userfaultfd with write protection");
  constexpr size_t kStep = 65536;
  const Mem mem = buffer_of(std::string(32 * kMiB, '\0'), kAuto, kHostDevice);
  const auto bytes = bytes_at(mem);
  const unsigned rounds = export_during(mem, [&] {
    for (size_t offset = 1; offset < bytes.size(); offset += kStep) increment(bytes[offset]);
  });
  size_t wrong = 0;
  for (size_t offset = 1; offset < bytes.size(); offset += kStep) {
    wrong += bytes[offset] == static_cast<char>(rounds) ? 0U : 1U;
  }
  CHECK(wrong == 0);
}

TEST_CASE("without userfaultfd, no upload of another thread is lost during a first export") {
  NEEDS_OWN_PROCESS();
  SKIP_UNLESS(forbid_userfaultfd(), "needs seccomp");
  const Mem mem = buffer_of(std::string(32 * kMiB, '-'), kAuto, kHostDevice);
  const uint64_t size = view_of(mem).size;
  uint64_t offset = 0;
  const unsigned rounds = export_during(mem, [&] {
    cuvis_cuda_mem_upload(mem, ++offset % size, "+", 1);
    std::this_thread::yield();
  });
  CHECK(std::ranges::count(bytes_at(mem), '+') == std::min<uint64_t>(rounds, size));
}

TEST_CASE("without userfaultfd, a first export keeps a write that comes after its copy") {
  NEEDS_OWN_PROCESS();
  SKIP_UNLESS(forbid_userfaultfd(), "needs seccomp");
  for (int delay = 0; delay < 40; ++delay) {
    CAPTURE(delay);
    const Mem mem = buffer_of(std::string(32 * kMiB, '-'), kAuto, kHostDevice);
    const auto bytes = bytes_at(mem);
    std::jthread writer([&] {
      std::this_thread::sleep_for(std::chrono::microseconds(500 * delay));
      increment(bytes[1]);
    });
    const Exported exported(mem);
    writer.join();
    CHECK(contents(open(exported.descriptor))[1] == '-' + 1);
  }
}

TEST_CASE("a first export refuses to move host memory that the program has registered") {
  NEEDS_CUDA();
  const Mem mem = host_buffer(1);
  const ScopedContext context;
  REQUIRE_CU(DRIVER(cuMemHostRegister, 6050)(bytes_at(mem).data(), kHostSize, 0));
  Ipc ipc;
  CHECK_FAILS(cuvis_cuda_ipc_handle_create(mem, kAuto, ipc.out()), IN_USE, "registered", "HOST");
  REQUIRE_CU(DRIVER(cuMemHostUnregister, 4000)(bytes_at(mem).data()));
  CHECK((contents(open(Exported(mem).descriptor)) == pattern(kHostSize, 1)));
}
