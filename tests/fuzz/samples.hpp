#pragma once

#include "geometry/description.hpp"
#include "ipc/descriptor.hpp"

// What the seeds of several targets hold. None of it changes between runs.
namespace cuvis_cuda::impl::fuzz {

constexpr uint64_t kSampleAllocation = 64 * kKiB;
constexpr Geometry kSampleGeometry{4, 3, 2, CUVIS_CUDA_FORMAT_UINT16};
constexpr Ticket kSampleTicket{{1}, {2}};

inline std::shared_ptr<const ImageDescription> sample_description() {
  return std::make_shared<ImageDescription>(kSampleGeometry, std::vector{450.0, 550.5},
                                            Metadata{{"sensor", "x"}, {"fwhm", "{5, 6}"}});
}

inline Descriptor sample_descriptor(int backend) {
  const int device = backend == CUVIS_CUDA_IPC_BACKEND_HOST ? CUVIS_CUDA_DEVICE_HOST : 0;
  const NativeHandle handle{.file = std::make_shared<FileDescriptor>(), .size = kSampleAllocation};
  Descriptor descriptor =
      write_descriptor({backend, device, 0, kSampleGeometry.bytes()}, handle, kSampleTicket);
  descriptor.exporter_pid = 0;
  std::memset(descriptor.blob, 0, sizeof(int));
  return descriptor;
}

// As the cuvis SDK writes one.
inline Descriptor sample_without_ticket() {
  Descriptor descriptor = sample_descriptor(CUVIS_CUDA_IPC_BACKEND_LEGACY);
  std::memset(descriptor.ptr_blob, 0, sizeof descriptor.ptr_blob);
  return descriptor;
}

}  // namespace cuvis_cuda::impl::fuzz
