#include <bit>

#include "bench.hpp"

namespace bench {
namespace {

struct Buffer {
  test::Mem mem;
  void* pointer = nullptr;

  explicit Buffer(bool pinned) {
    check(pinned ? cuvis_cuda_mem_alloc_pinned(0, kCubeBytes, mem.out())
                 : cuvis_cuda_mem_alloc(0, kCubeBytes, CUVIS_CUDA_IPC_BACKEND_AUTO, mem.out()));
    check(cuvis_cuda_mem_upload(mem, 0, test::pattern(kCubeBytes, 3).data(), kCubeBytes));
    CUVIS_CUDA_MEM_VIEW view{};
    check(cuvis_cuda_mem_get_view(mem, &view));
    pointer = const_cast<void*>(view.device_ptr);
  }
  CUdeviceptr address() const { return std::bit_cast<CUdeviceptr>(pointer); }
};

void measure_link(Report& report, const Buffer& gpu) {
  const auto to_gpu = DRIVER(cuMemcpyHtoD, 3020);
  const auto from_gpu = DRIVER(cuMemcpyDtoH, 3020);
  const auto upload = [&](const void* host) {
    return compare(timed([&] { check(cuvis_cuda_mem_upload(gpu.mem, 0, host, kCubeBytes)); }),
                   timed([&] { check(to_gpu(gpu.address(), host, kCubeBytes)); }));
  };
  const auto download = [&](void* host) {
    return compare(timed([&] { check(cuvis_cuda_mem_download(gpu.mem, 0, host, kCubeBytes)); }),
                   timed([&] { check(from_gpu(host, gpu.address(), kCubeBytes)); }));
  };
  std::string pageable = test::pattern(kCubeBytes, 4);
  const Buffer pinned(true);
  report.add({"pageable upload", "cuMemcpyHtoD", upload(pageable.data()), "upload"});
  report.add({"pageable download", "cuMemcpyDtoH", download(pageable.data()), "download"});
  report.add({"pinned upload", "cuMemcpyHtoD", upload(pinned.pointer), "pinned_upload"});
  report.add({"pinned download", "cuMemcpyDtoH", download(pinned.pointer), "pinned_download"});
}

// On the device the bare calls return early, and the library's have finished, so the floor waits
// too.
void measure_on_device(Report& report, const Buffer& gpu) {
  const auto wait = DRIVER(cuStreamSynchronize, 2000);
  const auto against = [&](const auto& ours, const auto& bare) {
    return compare(timed([&] { check(ours()); }), timed([&] {
                     check(bare());
                     check(wait(nullptr));
                   }));
  };
  const Buffer other(false);
  const auto copy = DRIVER(cuMemcpyDtoDAsync, 3020);
  report.add({"copy on the device", "cuMemcpyDtoDAsync, waited for",
              against([&] { return cuvis_cuda_mem_copy(other.mem, 0, gpu.mem, 0, kCubeBytes); },
                      [&] { return copy(other.address(), gpu.address(), kCubeBytes, nullptr); }),
              "copy"});

  const auto fill = [&](int size, const std::string& call, auto bare) {
    const uint64_t count = kCubeBytes / static_cast<uint64_t>(size);
    report.add({std::to_string(8 * size) + "-bit fill", call + ", waited for",
                against([&] { return cuvis_cuda_mem_fill(other.mem, 0, 7, size, count); },
                        [&] { return bare(other.address(), 7, count, nullptr); }),
                "fill" + std::to_string(8 * size)});
  };
  fill(1, "cuMemsetD8Async", DRIVER(cuMemsetD8Async, 3020));
  fill(2, "cuMemsetD16Async", DRIVER(cuMemsetD16Async, 3020));
  fill(4, "cuMemsetD32Async", DRIVER(cuMemsetD32Async, 3020));
}

}  // namespace

void measure_transfers(Report& report) {
  const Buffer gpu(false);
  measure_link(report, gpu);
  measure_on_device(report, gpu);
}

}  // namespace bench
