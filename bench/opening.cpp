#include <sys/syscall.h>
#include <unistd.h>

#include <bit>
#include <cstring>
#include <iostream>

#include "bench.hpp"
#include "support/hex.hpp"
#include "support/process.hpp"

namespace bench {
namespace {

using Descriptor = CUVIS_CUDA_IPC_DESCRIPTOR;

// Memory that no process has opened before.
Descriptor fresh_export(test::Process& exporter, int backend) {
  exporter.write_line(std::to_string(backend));
  return test::from_hex<Descriptor>(exporter.read_line());
}

int take_file(const Descriptor& descriptor) {
  int number = 0;
  std::memcpy(&number, descriptor.blob, sizeof number);
  const auto process = static_cast<int>(syscall(SYS_pidfd_open, descriptor.exporter_pid, 0));
  const auto file = static_cast<int>(syscall(SYS_pidfd_getfd, process, number, 0));
  close(process);
  if (file < 0) throw std::runtime_error("pidfd_getfd is denied, and the floor needs it");
  return file;
}

// The file is already in hand: passing it is not part of the floor.
double bare_vmm_import(const Descriptor& descriptor) {
  const auto import_handle = DRIVER(cuMemImportFromShareableHandle, 10020);
  const auto reserve = DRIVER(cuMemAddressReserve, 10020);
  const auto map = DRIVER(cuMemMap, 10020);
  const auto set_access = DRIVER(cuMemSetAccess, 10020);
  const CUmemAccessDesc access{{CU_MEM_LOCATION_TYPE_DEVICE, 0},
                               CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  const uint64_t size = descriptor.alloc_size;
  const intptr_t file = take_file(descriptor);
  CUmemGenericAllocationHandle handle = 0;
  CUdeviceptr address = 0;
  const double time = microseconds_of([&] {
    check(import_handle(&handle, std::bit_cast<void*>(file),
                        CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR));
    check(reserve(&address, size, 0, 0, 0));
    check(map(address, size, 0, handle, 0));
    check(set_access(address, size, &access, 1));
  });
  check(DRIVER(cuMemUnmap, 10020)(address, size));
  check(DRIVER(cuMemAddressFree, 10020)(address, size));
  check(DRIVER(cuMemRelease, 10020)(handle));
  close(static_cast<int>(file));
  return time;
}

double bare_legacy_import(const Descriptor& descriptor) {
  const auto open = DRIVER(cuIpcOpenMemHandle, 11000);
  CUdeviceptr address = 0;
  const double time = microseconds_of([&] {
    check(open(&address, std::bit_cast<CUipcMemHandle>(descriptor.blob),
               CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
  });
  check(DRIVER(cuIpcCloseMemHandle, 4010)(address));
  return time;
}

double our_open(const Descriptor& descriptor) {
  test::Mem mem;
  return microseconds_of([&] { check(cuvis_cuda_ipc_open(&descriptor, nullptr, mem.out())); });
}

}  // namespace

void measure_opening(Report& report) {
  test::Process exporter({test::built("bin/cuvis-cuda-bench"), "exporter"});
  const auto against = [&](int backend, double (*floor)(const Descriptor&)) {
    return compare([&] { return our_open(fresh_export(exporter, backend)); },
                   [&] { return floor(fresh_export(exporter, backend)); });
  };
  report.add({"first open of a VMM export", "bare import",
              against(CUVIS_CUDA_IPC_BACKEND_VMM, bare_vmm_import)});
  report.add({"first open of a LEGACY export", "bare import",
              against(CUVIS_CUDA_IPC_BACKEND_LEGACY, bare_legacy_import)});
}

void serve_exports() {
  check(cuvis_cuda_mem_set_cache_limit(0, 0));
  const std::vector<double> wavelengths(kBands, 500);
  const cuvis_cuda_image_description_t cube{
      sizeof cube,       kSide, kSide, kBands, CUVIS_CUDA_FORMAT_UINT16, CUVIS_CUDA_LAYOUT_BIP,
      wavelengths.data()};
  test::Ipc exported;
  for (int backend = 0; std::cin >> backend;) {
    exported.reset();
    check(cuvis_cuda_mem_trim(0));
    test::Mem image;
    Descriptor descriptor{};
    check(cuvis_cuda_image_create(0, &cube, nullptr, backend, image.out()));
    check(cuvis_cuda_ipc_handle_create(image, backend, exported.out()));
    check(cuvis_cuda_ipc_get_descriptor(exported, &descriptor));
    std::cout << test::to_hex(descriptor) << '\n' << std::flush;
  }
}

}  // namespace bench
