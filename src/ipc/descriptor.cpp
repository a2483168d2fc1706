#include "ipc/descriptor.hpp"

#include <climits>
#include <cstddef>

#include "memory/backends/backend_choice.hpp"

namespace cuvis_cuda::impl {
namespace {

constexpr uint32_t kTicketVersion = 1;
constexpr std::array<char, 8> kTicketMagic{'C', 'U', 'V', 'I', 'S', 'T', 'K', 'T'};

// A Ticket as it is laid out in a descriptor.
struct StoredTicket {
  std::array<char, 8> magic = kTicketMagic;
  uint32_t version = kTicketVersion;
  uint32_t checksum = 0;
  Ticket ticket;
};
constexpr size_t kTicketOffset = 16;
static_assert(kTicketOffset + sizeof(StoredTicket) == CUVIS_CUDA_IPC_BLOB_MAX);

// FNV-1a. Without a checksum, a corrupt id would be reported as an exporter that has exited.
uint32_t checksum_of(const Ticket& ticket) {
  uint32_t hash = 2166136261U;
  for (const char byte : bytes_of(ticket)) hash = (hash ^ static_cast<uint8_t>(byte)) * 16777619U;
  return hash;
}

bool is_legacy(const Descriptor& descriptor) {
  return descriptor.backend == CUVIS_CUDA_IPC_BACKEND_LEGACY;
}

bool is_pool(const Descriptor& descriptor) {
  return descriptor.backend == CUVIS_CUDA_IPC_BACKEND_POOL;
}

template <class AnyDescriptor>
auto* ticket_in(AnyDescriptor& descriptor) {
  return (is_legacy(descriptor) ? descriptor.ptr_blob : descriptor.blob) + kTicketOffset;
}

void expect(bool holds, const char* field, std::integral auto value) {
  if (!holds) {
    fail(CUVIS_CUDA_ERROR_DAMAGED, "the descriptor is damaged: its {} cannot be {}", field, value);
  }
}

}  // namespace

Descriptor write_descriptor(const DescriptorFields& fields, const NativeHandle& handle,
                            const Ticket& ticket) {
  Descriptor descriptor{.backend = fields.backend,
                        .device_ordinal = fields.device,
                        .size = fields.offset + fields.size,
                        .alloc_size = handle.size,
                        .offset = fields.offset,
                        .exporter_pid = this_pid()};
  if (is_legacy(descriptor)) {
    descriptor.blob_len = sizeof handle.opaque;
    std::memcpy(descriptor.blob, handle.opaque.data(), descriptor.blob_len);
  } else {
    const int32_t file = handle.file->get();
    descriptor.handle_type = CUVIS_CUDA_IPC_HANDLE_POSIX_FD;
    descriptor.blob_len = sizeof file;
    std::memcpy(descriptor.blob, &file, sizeof file);
  }
  if (is_pool(descriptor)) {
    descriptor.ptr_blob_len = sizeof handle.opaque;
    std::memcpy(descriptor.ptr_blob, handle.opaque.data(), descriptor.ptr_blob_len);
  }
  const StoredTicket stored{.checksum = checksum_of(ticket), .ticket = ticket};
  std::memcpy(ticket_in(descriptor), &stored, sizeof stored);
  return descriptor;
}

void check_descriptor(const Descriptor& descriptor) {
  const int backend = descriptor.backend;
  expect(backend > CUVIS_CUDA_IPC_BACKEND_AUTO && backend <= CUVIS_CUDA_IPC_BACKEND_HOST, "backend",
         backend);
  if (descriptor.handle_type == CUVIS_CUDA_IPC_HANDLE_WIN32 ||
      descriptor.handle_type == CUVIS_CUDA_IPC_HANDLE_WIN32_KMT) {
    fail(CUVIS_CUDA_ERROR_UNSUPPORTED, "the descriptor holds a Windows handle, and this is Linux");
  }
  const bool legacy = is_legacy(descriptor);
  expect(descriptor.handle_type ==
             (legacy ? CUVIS_CUDA_IPC_HANDLE_NONE : CUVIS_CUDA_IPC_HANDLE_POSIX_FD),
         "handle_type", descriptor.handle_type);
  expect(legacy ? descriptor.blob_len == CUVIS_CUDA_IPC_BLOB_MAX
                : descriptor.blob_len == 4 || descriptor.blob_len == 8,
         "blob_len", descriptor.blob_len);
  expect(descriptor.ptr_blob_len == (is_pool(descriptor) ? sizeof descriptor.ptr_blob : 0),
         "ptr_blob_len", descriptor.ptr_blob_len);
  expect(backend == CUVIS_CUDA_IPC_BACKEND_HOST
             ? descriptor.device_ordinal == CUVIS_CUDA_DEVICE_HOST
             : descriptor.device_ordinal >= 0,
         "device_ordinal", descriptor.device_ordinal);
  expect(descriptor.exporter_pid <= INT_MAX, "exporter_pid", descriptor.exporter_pid);
  if (descriptor.offset >= descriptor.size || descriptor.size > descriptor.alloc_size) {
    fail(CUVIS_CUDA_ERROR_DAMAGED,
         "the descriptor is damaged: its data runs from offset {} to size {}, with alloc_size {}",
         grouped(descriptor.offset), grouped(descriptor.size), grouped(descriptor.alloc_size));
  }
  require_within_limit(backend_with(backend), descriptor.alloc_size);
}

std::optional<Ticket> read_ticket(const Descriptor& descriptor) {
  const auto stored = read_as<StoredTicket>(ticket_in(descriptor));
  const bool has_magic = stored.magic == kTicketMagic;
  const bool has_checksum = stored.checksum == checksum_of(stored.ticket);
  if (has_magic && stored.version != kTicketVersion) {
    fail(CUVIS_CUDA_ERROR_UNSUPPORTED,
         "the descriptor has a ticket of version {}, and this library reads version {}; update it",
         stored.version, kTicketVersion);
  }
  if (has_magic && has_checksum) return stored.ticket;
  // A partly intact ticket must not count as absent, since the memory would then be opened without
  // a lease.
  if (has_magic || has_checksum || descriptor.backend == CUVIS_CUDA_IPC_BACKEND_HOST) {
    fail(CUVIS_CUDA_ERROR_DAMAGED,
         "the descriptor is damaged: its ticket has been changed; pass on all {} bytes",
         sizeof descriptor);
  }
  return std::nullopt;
}

std::optional<int> exporter_fd(const Descriptor& descriptor) {
  if (is_legacy(descriptor)) return std::nullopt;
  uint64_t fd = 0;
  std::memcpy(&fd, descriptor.blob, descriptor.blob_len);
  expect(fd <= INT_MAX, "file descriptor", fd);
  return static_cast<int>(fd);
}

NativeHandle read_handle(const Descriptor& descriptor, std::shared_ptr<const FileDescriptor> file) {
  NativeHandle handle{.file = std::move(file), .size = descriptor.alloc_size};
  if (is_legacy(descriptor) || is_pool(descriptor)) {
    std::memcpy(handle.opaque.data(), is_pool(descriptor) ? descriptor.ptr_blob : descriptor.blob,
                handle.opaque.size());
  }
  return handle;
}

bool names_same_bytes(const Descriptor& one, const Descriptor& other) {
  return one.backend == other.backend && one.size == other.size && one.offset == other.offset &&
         one.alloc_size == other.alloc_size &&
         read_handle(one, nullptr).opaque == read_handle(other, nullptr).opaque;
}

}  // namespace cuvis_cuda::impl
