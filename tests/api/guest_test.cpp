#include <pthread.h>

#include <csignal>
#include <set>

#include "support/driver.hpp"
#include "support/sharing.hpp"

using namespace test;

namespace {

void use_everything() {
  Remote other;
  for (const int backend : backends()) {
    const Mem mem = buffer_of(pattern(4 * kMiB, 1), backend);
    REQUIRE(other.open(Exported(mem).descriptor) == "ok");
    contents(open(other.share(backend, 4 * kMiB, 2)));
  }
  REQUIRE_OK(cuvis_cuda_mem_trim(device()));
}

CUcontext current_context() {
  CUcontext context = nullptr;
  REQUIRE_CU(DRIVER(cuCtxGetCurrent, 4000)(&context));
  return context;
}

}  // namespace

TEST_CASE("exit and dlclose with live handles and threads are silent") {
  for (const char* way : {"exit", "dlclose", "free_at_exit"}) {
    CAPTURE(std::string(way));
    const Outcome outcome = run({built("bin/test_dlopen_host"), built("lib/libcuvis_cuda.so.1"),
                                 std::to_string(device()), way});
    CHECK(outcome.status == 0);
    CHECK(outcome.out + outcome.err == "");
  }
}

TEST_CASE("exit with live imports and leases is silent") {
  Remote remote;
  std::vector<Mem> imports;
  for (const int backend : backends()) {
    REQUIRE(remote.open(Exported(allocate(8, backend)).descriptor) == "ok");
    imports.push_back(open(remote.share(backend, 8, 1)));
  }
  const Outcome outcome = remote.finish();
  CHECK(outcome.status == 0);
  CHECK(outcome.out + outcome.err == "");
  imports.clear();  // writes to a closed socket, which must raise no SIGPIPE
}

TEST_CASE("the caller's current context is left as it was") {
  NEEDS_CUDA();
  use_everything();
  CHECK(current_context() == nullptr);
  const ScopedContext scope(on_simulator() ? 1 : 0);
  CUcontext callers = current_context();
  use_everything();
  CHECK(current_context() == callers);
}

TEST_CASE("the library's threads take none of the program's signals") {
  use_everything();
  std::set<std::string> seen;
  for (const std::string& thread : names_in("/proc/self/task")) {
    const std::string name = read_file("/proc/self/task/" + thread + "/comm");
    if (!name.starts_with("cuvis-")) continue;
    seen.insert(name);
    const std::string status = read_file("/proc/self/task/" + thread + "/status");
    const uint64_t blocked = std::stoull(status.substr(status.find("SigBlk:") + 7), nullptr, 16);
    for (const int signal : {SIGINT, SIGTERM, SIGCHLD, SIGUSR1})
      CHECK((blocked >> (signal - 1) & 1U) == 1);
  }
  CHECK(seen.contains("cuvis-export\n"));
}

TEST_CASE("work on the host device does not load the driver") {
  Remote remote;
  const Exported exported(allocate(8, CUVIS_CUDA_IPC_BACKEND_AUTO, CUVIS_CUDA_DEVICE_HOST));
  remote.share(CUVIS_CUDA_IPC_BACKEND_AUTO, 4 * kMiB, 1, CUVIS_CUDA_DEVICE_HOST);
  REQUIRE(remote.open(exported.descriptor) == "ok");
  CHECK_FALSE(has(read_file("/proc/" + std::to_string(remote.pid()) + "/maps"), "libcuda."));
}

TEST_CASE("allocation, transfers and a stream's free leave another stream's capture intact") {
  NEEDS_CUDA();
  const ScopedContext context;
  void* capturing = nullptr;
  void* working = nullptr;
  REQUIRE_OK(cuvis_cuda_stream_create(0, &capturing));
  REQUIRE_OK(cuvis_cuda_stream_create(0, &working));
  Mem in_graph = allocate(4096);
  REQUIRE_CU(DRIVER(cuStreamBeginCapture, 10010)(static_cast<CUstream>(capturing),
                                                 CU_STREAM_CAPTURE_MODE_GLOBAL));
  for (const int backend : backends()) {
    CAPTURE(backend);
    Mem mem = allocate(4 * kMiB, backend);
    REQUIRE_OK(cuvis_cuda_mem_upload_async(mem, 0, pattern(4 * kMiB, 1).data(), 4 * kMiB, working));
    REQUIRE_OK(cuvis_cuda_mem_free_async(mem.out(), working));
  }
  REQUIRE_OK(cuvis_cuda_mem_trim(0));
  CHECK_FAILS(cuvis_cuda_mem_free_async(in_graph.out(), capturing), ARGUMENT, "capturing a graph");
  CHECK(view_of(in_graph).size == 4096);
  CUgraph graph = nullptr;
  REQUIRE_CU(DRIVER(cuStreamEndCapture, 10000)(static_cast<CUstream>(capturing), &graph));
  REQUIRE_CU(DRIVER(cuGraphDestroy, 10000)(graph));
  REQUIRE_OK(cuvis_cuda_stream_free(&capturing));
  REQUIRE_OK(cuvis_cuda_stream_free(&working));
}

TEST_CASE("a thread that is cancelled finishes its call first") {
  struct Work {
    std::string bytes = pattern(8 * kMiB, 1);
    CUVIS_STATUS status = status_error;
  } work;
  const auto body = [](void* given) -> void* {
    auto& job = *static_cast<Work*>(given);
    pthread_cancel(pthread_self());
    Mem mem;
    Ipc ipc;
    job.status =
        cuvis_cuda_mem_alloc_from(device(), job.bytes.data(), job.bytes.size(), 0, mem.out());
    if (job.status == status_ok) job.status = cuvis_cuda_ipc_handle_create(mem, 0, ipc.out());
    return nullptr;
  };
  pthread_t thread{};
  REQUIRE(pthread_create(&thread, nullptr, body, &work) == 0);
  REQUIRE(pthread_join(thread, nullptr) == 0);
  CHECK(work.status == status_ok);
}

TEST_CASE("a limit on file sizes refuses host memory rather than raising a signal") {
  Remote limited({}, {"prlimit", "--fsize=100000"});
  CHECK(has(limited.ask("share", int{CUVIS_CUDA_DEVICE_HOST}, 0, kMiB, 1), "ulimit -f"));
}
