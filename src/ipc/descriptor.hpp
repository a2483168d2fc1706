#pragma once

#include <optional>

#include "cuvis_cuda/types.h"
#include "memory/backends/backend.hpp"
#include "os/process.hpp"

namespace cuvis_cuda::impl {

using Descriptor = cuvis_cuda_ipc_descriptor_t;

// Says whom to ask for an export, and for which. It lies in bytes that the vendor's format ignores.
struct Ticket {
  RandomId process{};
  RandomId export_id{};
};

struct DescriptorFields {
  int backend;
  int device;
  uint64_t offset;
  uint64_t size;  // of the data alone
};
Descriptor write_descriptor(const DescriptorFields& fields, const NativeHandle& handle,
                            const Ticket& ticket);

// Throws unless the fields agree with each other. The functions below need that.
void check_descriptor(const Descriptor& descriptor);

// Nothing for a descriptor that the vendor's SDK made.
std::optional<Ticket> read_ticket(const Descriptor& descriptor);

// The number that the file has in the exporter, or nothing for LEGACY.
std::optional<int> exporters_file(const Descriptor& descriptor);

NativeHandle read_handle(const Descriptor& descriptor, std::shared_ptr<const FileDescriptor> file);

// Whether two descriptors name the same bytes. The numbers of the device, the process and the file
// do not count: they mean something only in the exporter, and relays rewrite them.
bool names_same_bytes(const Descriptor& one, const Descriptor& other);

}  // namespace cuvis_cuda::impl
