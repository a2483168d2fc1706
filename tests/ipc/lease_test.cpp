#include <sys/wait.h>

#include <csignal>

#include "support/driver.hpp"
#include "support/sharing.hpp"
#include "support/shortage.hpp"

using namespace test;

namespace {

constexpr uint64_t kLeasedSize = 2 * kMiB;

void trim() { REQUIRE_OK(cuvis_cuda_mem_trim(device())); }

uint64_t free_memory() {
  uint64_t bytes = 0;
  REQUIRE_OK(cuvis_cuda_device_get_free_memory(device(), &bytes));
  return bytes;
}

// The host's free memory is everyone's, so there this process's own mappings and files are counted.
uint64_t memory_in_use() {
  if (!on_host()) return ~free_memory();
  const std::string maps = read_file("/proc/self/maps");
  uint64_t holds = 0;
  for (size_t at = 0; (at = maps.find("memfd:cuvis_cuda", at)) != std::string::npos; ++at) ++holds;
  for (const auto& file : std::filesystem::directory_iterator("/proc/self/fd")) {
    std::error_code has_closed;  // one of the library's threads may close it at any moment
    if (has(std::filesystem::read_symlink(file, has_closed), "memfd:cuvis_cuda")) ++holds;
  }
  return holds * 256 * kMiB;
}

}  // namespace

TEST_CASE("an import outlives its exporter's handles, and its memory is not reused") {
  Remote importer;
  for (const int backend : backends()) {
    CAPTURE(backend);
    REQUIRE(importer.open(Exported(buffer_of(pattern(kLeasedSize, 1), backend)).descriptor) ==
            "ok");
    CHECK(counters().leased_bytes == kLeasedSize);
    trim();
    const Mem next = buffer_of(pattern(kLeasedSize, 2), backend);
    CHECK(importer.holds(1));
    REQUIRE(importer.ask("free") == "ok");
    CHECK(eventually([] { return counters().live_bytes == kLeasedSize; }));
    CHECK(counters().leased_bytes == 0);
    // A LEGACY handle would open whatever the memory held next.
    const uint64_t kept = backend == CUVIS_CUDA_IPC_BACKEND_LEGACY ? 0 : kLeasedSize;
    CHECK(eventually([&] { return counters().cached_bytes == kept; }));
  }
}

TEST_CASE("an import outlives its exporter") {
  Remote exporter;
  const Descriptor descriptor = exporter.share(CUVIS_CUDA_IPC_BACKEND_AUTO, kLeasedSize, 1);
  const Mem mem = open(descriptor);
  exporter.kill();
  CHECK((contents(mem) == pattern(kLeasedSize, 1)));
  CHECK_FAILS(try_open(descriptor), UNREACHABLE, "exited");
}

TEST_CASE("a descriptor of an ended export never opens the memory's next contents") {
  for (const int backend : backends()) {
    CAPTURE(backend);
    Remote exporter;
    const Descriptor old = exporter.share(backend, kLeasedSize, 1);
    REQUIRE(exporter.ask("free") == "ok");
    const Descriptor next = exporter.share(backend, kLeasedSize, 2);
    CHECK_FAILS(try_open(old), ENDED, "export has ended");
    CHECK((contents(open(next)) == pattern(kLeasedSize, 2)));

    const Mem own = allocate(kLeasedSize, backend);
    const Descriptor ended = Exported(own).descriptor;
    const Exported again(own);
    CHECK_FAILS(try_open(ended), ENDED, "export has ended");
  }
}

TEST_CASE("counts balance when a descriptor is opened zero, one or two times") {
  Remote importer;
  for (const int backend : backends()) {
    for (int opens = 0; opens <= 2; ++opens) {
      CAPTURE(backend);
      CAPTURE(opens);
      Exported exported(allocate(kLeasedSize, backend));
      for (int done = 0; done < opens; ++done) REQUIRE(importer.open(exported.descriptor) == "ok");
      CUVIS_CUDA_IPC stale = exported.ipc;
      exported.ipc.reset();
      CHECK_FAILS(cuvis_cuda_ipc_handle_free(&stale), HANDLE, "freed");
      CHECK(counters().leased_bytes == (opens == 0 ? 0 : kLeasedSize));
      REQUIRE(importer.ask("free") == "ok");
      trim();
      const auto after = counters();
      CHECK(after.live_bytes + after.leased_bytes + after.cached_bytes == 0);
    }
  }
}

TEST_CASE("memory whose importer was killed is destroyed rather than recycled") {
  for (const int backend : backends()) {
    CAPTURE(backend);
    Remote importer;
    REQUIRE(importer.open(Exported(allocate(kLeasedSize, backend)).descriptor) == "ok");
    importer.kill();
    CHECK(eventually([] { return counters().live_bytes == 0; }));
    CHECK(counters().cached_bytes == 0);
  }
}

TEST_CASE("memory is back at its baseline after either side is killed" *
          doctest::test_suite("alone")) {
  const uint64_t size = on_gpu() ? 512 * kMiB : 64 * kMiB;
  contents(allocate(4 * kMiB));
  trim();
  const uint64_t baseline = memory_in_use();
  const auto is_back = [&] { return memory_in_use() < baseline + size / 4; };
  for (const int backend : backends()) {
    CAPTURE(backend);
    Remote exporter;
    Mem import = open(exporter.share(backend, size, 1));
    open(exporter.share(backend, 8, 1));  // a second import of the same pool
    CHECK_FALSE(is_back());
    exporter.kill();
    import.reset();
    trim();
    CHECK(eventually(is_back));

    Remote importer;
    REQUIRE(importer.open(Exported(allocate(size, backend)).descriptor) == "ok");
    trim();
    CHECK_FALSE(is_back());
    importer.kill();
    trim();
    CHECK(eventually(is_back));
  }
}

TEST_CASE("a freed import keeps its mapping and its lease until the GPU has done with it") {
  NEEDS_CUDA();
  NEEDS_CONTEXT_EVENTS();
  Remote exporter;
  for (const int backend : backends()) {
    CAPTURE(backend);
    Mem import = open(exporter.share(backend, kLeasedSize, 1));
    REQUIRE(exporter.ask("free") == "ok");
    const Mem target = allocate(kLeasedSize);
    HeldStream stream;
    REQUIRE_OK(cuvis_cuda_mem_copy_async(target, 0, import, 0, kLeasedSize, stream.get()));
    import.reset();
    exporter.share(backend, kLeasedSize, 2);
    CHECK(counters().imported_bytes == kLeasedSize);
    stream.release();
    CHECK((contents(target) == pattern(kLeasedSize, 1)));
    CHECK(eventually([] { return counters().imported_bytes == 0; }));
  }
}

TEST_CASE("an open of a stopped exporter times out, and the next one works") {
  Remote exporter;
  const Descriptor held = exporter.share(CUVIS_CUDA_IPC_BACKEND_AUTO, kLeasedSize, 1);
  const Descriptor wanted = exporter.share(CUVIS_CUDA_IPC_BACKEND_AUTO, kLeasedSize, 2);
  const auto stop = [&] {
    exporter.signal(SIGSTOP);
    siginfo_t stopped{};
    REQUIRE(waitid(P_PID, static_cast<id_t>(exporter.pid()), &stopped, WSTOPPED) == 0);
  };
  auto impatient = open_options(0);
  impatient.timeout_ms = 20;

  stop();
  CHECK(try_open(wanted, &impatient) == status_timeout);
  exporter.signal(SIGCONT);
  const Mem mem = open(held);
  stop();
  CHECK_FAILS(try_open(wanted, &impatient), TIMEOUT, "did not answer");
  exporter.signal(SIGCONT);
  CHECK((contents(open(held)) == pattern(kLeasedSize, 1)));
  CHECK((contents(open(wanted)) == pattern(kLeasedSize, 2)));
}

TEST_CASE("releases that outrun a stopped exporter all arrive") {
  constexpr int kImports = 700;
  Remote exporter;
  std::vector<Mem> imports;
  imports.reserve(kImports);
  for (int count = 0; count < kImports; ++count) {
    imports.push_back(
        open(exporter.share(CUVIS_CUDA_IPC_BACKEND_HOST, 8, 1, CUVIS_CUDA_DEVICE_HOST)));
  }
  CHECK(exporter.ask("leased", int{CUVIS_CUDA_DEVICE_HOST}) != "0");
  exporter.signal(SIGSTOP);
  imports.clear();
  exporter.signal(SIGCONT);
  CHECK(eventually([&] { return exporter.ask("leased", int{CUVIS_CUDA_DEVICE_HOST}) == "0"; }));
}

TEST_CASE("files and threads stay flat over many exports and opens") {
  NEEDS_OWN_PROCESS();
  Remote other;
  const auto cycle = [&] {
    for (const int backend : backends()) {
      open(other.share(backend, 4096, 1));
      REQUIRE(other.open(Exported(allocate(4096, backend)).descriptor) == "ok");
      REQUIRE(other.ask("free") == "ok");
    }
  };
  cycle();
  trim();
  const long files = open_files();
  const long threads = entries_in("/proc/self/task");
  for (int round = 0; round < 100; ++round) cycle();
  trim();
  CHECK(open_files() == files);
  CHECK(entries_in("/proc/self/task") == threads);
}

TEST_CASE("an importer with no file descriptor left is told so, and the next open works") {
  NEEDS_NO_UBSAN();
  NEEDS_OWN_PROCESS();
  Remote exporter;
  const Descriptor descriptor = exporter.share(CUVIS_CUDA_IPC_BACKEND_AUTO, kLeasedSize, 1);
  // This connects. It is held, since its release would give a file descriptor back at any moment.
  const Mem other = open(exporter.share(CUVIS_CUDA_IPC_BACKEND_AUTO, kLeasedSize, 2));
  const CUVIS_STATUS status = [&] {
    const NoFileDescriptors shortage;
    return try_open(descriptor);
  }();
  CHECK_FAILS(status, SYSTEM, "ulimit -n");
  CHECK((contents(open(descriptor)) == pattern(kLeasedSize, 1)));
}

TEST_CASE("an import keeps a lease of its own when the same memory also came through a relay") {
  Remote relay;
  Remote importer;
  Exported exported(buffer_of(pattern(kLeasedSize, 1)));
  REQUIRE(relay.open(exported.descriptor) == "ok");
  REQUIRE(importer.open(from_hex<Descriptor>(relay.ask("export"))) == "ok");
  REQUIRE(importer.open(exported.descriptor) == "ok");
  relay.kill();
  exported.ipc.reset();
  CHECK(counters().leased_bytes == kLeasedSize);
  CHECK(importer.holds(1));
}
