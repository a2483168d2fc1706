#include "support/buffers.hpp"
#include "support/checks.hpp"
#include "support/driver.hpp"

using namespace test;

namespace {

class OwnStream {
 public:
  OwnStream() { REQUIRE_OK(cuvis_cuda_stream_create(0, &stream_)); }
  OwnStream(const OwnStream&) = delete;
  OwnStream& operator=(const OwnStream&) = delete;
  ~OwnStream() { cuvis_cuda_stream_free(&stream_); }
  CUstream get() const { return static_cast<CUstream>(stream_); }

 private:
  void* stream_ = nullptr;
};

// Whether a capture of a graph is still valid after the work, which is given its stream.
template <class Work>
bool capture_survives(Work work) {
  const ScopedContext context;
  const OwnStream stream;
  REQUIRE_CU(DRIVER(cuStreamBeginCapture, 10010)(stream.get(), CU_STREAM_CAPTURE_MODE_GLOBAL));
  work(stream.get());
  CUgraph graph = nullptr;
  if (DRIVER(cuStreamEndCapture, 10000)(stream.get(), &graph) != CUDA_SUCCESS) return false;
  REQUIRE_CU(DRIVER(cuGraphDestroy, 10000)(graph));
  return true;
}

}  // namespace

TEST_CASE("allocation, transfers and a stream's free leave another stream's capture intact") {
  NEEDS_CUDA();
  NEEDS_OWN_PROCESS();
  const OwnStream working;
  Mem in_graph = allocate(4096);
  CHECK(capture_survives([&](CUstream capturing) {
    for (const int backend : backends()) {
      CAPTURE(backend);
      Mem mem = allocate(4 * kMiB, backend);
      REQUIRE_OK(cuvis_cuda_mem_upload_async(mem, 0, pattern(4 * kMiB, 1).data(), 4 * kMiB,
                                             working.get()));
      REQUIRE_OK(cuvis_cuda_mem_free_async(mem.out(), working.get()));
    }
    REQUIRE_OK(cuvis_cuda_mem_trim(0));
    CHECK_FAILS(cuvis_cuda_mem_free_async(in_graph.out(), capturing), ARGUMENT,
                "capturing a graph");
    CHECK(view_of(in_graph).size == 4096);
  }));
}

TEST_CASE("a capturing stream refuses pageable memory, which the graph would use later") {
  NEEDS_CUDA();
  const Mem mem = allocate(2 * kMiB);
  std::string bytes = pattern(2 * kMiB, 1);
  CHECK(capture_survives([&](CUstream stream) {
    for (const uint64_t size : {uint64_t{8}, 2 * kMiB}) {
      CHECK_FAILS(cuvis_cuda_mem_upload_async(mem, 0, bytes.data(), size, stream), ARGUMENT,
                  "pageable");
      CHECK_FAILS(cuvis_cuda_mem_download_async(mem, 0, bytes.data(), size, stream), ARGUMENT,
                  "pageable");
    }
  }));
}

TEST_CASE("a capturing stream refuses the CPU's work on pinned memory") {
  NEEDS_CUDA();
  Mem pinned;
  REQUIRE_OK(cuvis_cuda_mem_alloc_pinned(0, 16, pinned.out()));
  CHECK(capture_survives([&](CUstream stream) {
    CHECK_FAILS(cuvis_cuda_mem_copy_async(pinned, 0, pinned, 8, 8, stream), ARGUMENT,
                "capturing a graph");
  }));
}

TEST_CASE("a plain free invalidates the capture that it falls in, and a later allocation none") {
  NEEDS_CUDA();
  NEEDS_OWN_PROCESS();
  Mem mem = allocate(4096);
  CHECK_FALSE(capture_survives([&](CUstream) { mem.reset(); }));
  CHECK(capture_survives([&](CUstream) { mem = allocate(4096); }));
  mem.reset();
  REQUIRE_OK(cuvis_cuda_mem_trim(0));
  CHECK(counters().cached_bytes == 0);
}
