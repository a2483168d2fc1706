#include <future>

#include "support/driver.hpp"
#include "support/sharing.hpp"

using namespace test;

TEST_CASE("stream-ordered calls run in order on a stream that the library made") {
  void* stream = nullptr;
  REQUIRE_OK(cuvis_cuda_stream_create(device(), &stream));
  CHECK((stream == nullptr) == on_host());
  for (const uint64_t size : {uint64_t{16}, 3 * kMiB}) {
    Mem first = allocate(size);
    const Mem second = allocate(size);
    std::string seen(size, '\0');
    REQUIRE_OK(cuvis_cuda_mem_fill_async(first, 0, 'x', 1, size, stream));
    REQUIRE_OK(
        cuvis_cuda_mem_upload_async(first, 2, pattern(size - 2, 1).data(), size - 2, stream));
    REQUIRE_OK(cuvis_cuda_mem_copy_async(second, 0, first, 0, size, stream));
    REQUIRE_OK(cuvis_cuda_mem_free_async(first.out(), stream));
    REQUIRE_OK(cuvis_cuda_mem_download_async(second, 0, seen.data(), size, stream));
    REQUIRE_OK(cuvis_cuda_stream_synchronize(device(), stream));
    CHECK((seen == "xx" + pattern(size - 2, 1)));
  }
  void* stale = stream;
  REQUIRE_OK(cuvis_cuda_stream_free(&stream));
  CHECK(stream == nullptr);
  if (!on_host()) CHECK_FAILS(cuvis_cuda_stream_free(&stale), HANDLE, "has been freed");
}

TEST_CASE("stream-ordered calls with pinned memory return before the stream has run them") {
  NEEDS_CUDA();
  Mem pinned;
  REQUIRE_OK(cuvis_cuda_mem_alloc_pinned(0, 8, pinned.out()));
  REQUIRE_OK(cuvis_cuda_mem_upload(pinned, 0, "abcd----", 8));
  auto* host = static_cast<char*>(const_cast<void*>(view_of(pinned).device_ptr));
  const Mem mem = buffer_of("....");
  HeldStream stream;
  REQUIRE_OK(cuvis_cuda_mem_upload_async(mem, 0, host, 4, stream.get()));
  REQUIRE_OK(cuvis_cuda_mem_download_async(mem, 0, host + 4, 4, stream.get()));
  CHECK(std::string(host, 8) == "abcd----");
  stream.release();
  CHECK(std::string(host, 8) == "abcdabcd");
}

TEST_CASE("a stream that follows all work runs after that of another stream") {
  NEEDS_CUDA();
  const Mem first = buffer_of("old.");
  const Mem second = buffer_of("....");
  void* stream = nullptr;
  REQUIRE_OK(cuvis_cuda_stream_create(0, &stream));
  HeldStream held;
  REQUIRE_OK(cuvis_cuda_mem_upload_async(first, 0, "new.", 4, held.get()));
  REQUIRE_OK(cuvis_cuda_stream_follow_all(0, stream));
  REQUIRE_OK(cuvis_cuda_mem_copy_async(second, 0, first, 0, 4, stream));
  auto all = std::async(std::launch::async, cuvis_cuda_stream_synchronize_all, 0);
  CHECK(all.wait_for(std::chrono::milliseconds(20)) == std::future_status::timeout);
  held.release();
  CHECK(all.get() == status_ok);
  CHECK(contents(second) == "new.");
  REQUIRE_OK(cuvis_cuda_stream_free(&stream));
}

TEST_CASE("the host device has no work to wait for or to follow") {
  CHECK(cuvis_cuda_stream_synchronize_all(CUVIS_CUDA_DEVICE_HOST) == status_ok);
  CHECK(cuvis_cuda_stream_follow_all(CUVIS_CUDA_DEVICE_HOST, nullptr) == status_ok);
}
