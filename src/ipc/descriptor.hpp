#pragma once

#include <optional>

#include "cuvis_cuda/types.h"
#include "memory/backends/backend.hpp"
#include "os/process.hpp"

namespace cuvis_cuda::impl {

using Descriptor = cuvis_cuda_ipc_descriptor_t;

// Identifies the exporting process and the export. It is stored in bytes of the descriptor that the
// vendor's format leaves unused.
struct Ticket {
  RandomId process{};
  RandomId export_id{};
};

// The parts of a descriptor that say where the data is.
struct DescriptorFields {
  int backend;
  int device;
  uint64_t offset;
  uint64_t size;  // without the offset, unlike the descriptor's `size`
};
Descriptor write_descriptor(const DescriptorFields& fields, const NativeHandle& handle,
                            const Ticket& ticket);

// Throws unless the fields are consistent. The functions below need a checked descriptor.
void check_descriptor(const Descriptor& descriptor);

// Returns nullopt for a descriptor that the vendor's SDK made.
std::optional<Ticket> read_ticket(const Descriptor& descriptor);

// The memory's file descriptor number in the exporting process, or nullopt for LEGACY.
std::optional<int> exporter_fd(const Descriptor& descriptor);

NativeHandle read_handle(const Descriptor& descriptor, std::shared_ptr<const FileDescriptor> file);

// Whether two descriptors refer to the same bytes. It ignores the device ordinal, the pid and the
// file descriptor number, which are valid only in the exporter and which programs that forward a
// descriptor rewrite.
bool names_same_bytes(const Descriptor& one, const Descriptor& other);

}  // namespace cuvis_cuda::impl
