#include "bench.hpp"

namespace bench {

void measure_allocation(Report& report) {
  const auto allocate = DRIVER(cuMemAlloc, 3020);
  const auto release = DRIVER(cuMemFree, 3020);
  const auto ours = [] {
    test::Mem mem;
    check(cuvis_cuda_mem_alloc(0, kCubeBytes, CUVIS_CUDA_IPC_BACKEND_AUTO, mem.out()));
  };
  const auto drivers = [&] {
    CUdeviceptr address = 0;
    check(allocate(&address, kCubeBytes));
    check(release(address));
  };
  report.add({"allocate and free, recycled", "cuMemAlloc and cuMemFree",
              compare(timed(ours), timed(drivers)), "allocate"});
}

}  // namespace bench
