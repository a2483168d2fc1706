#include "ipc/importer.hpp"

#include "cuda/peer.hpp"
#include "ipc/connection.hpp"
#include "ipc/registry.hpp"

namespace cuvis_cuda::impl {
namespace {

bool has(const cuvis_cuda_open_options_t& options, uint32_t flag) {
  return (options.flags & flag) != 0;
}

void check_options(const cuvis_cuda_open_options_t& options) {
  require_known_flags(options.flags, CUVIS_CUDA_OPEN_READ_ONLY | CUVIS_CUDA_OPEN_DEVICE_SET |
                                         CUVIS_CUDA_OPEN_FD_SET);
  if ((options.device != 0 && !has(options, CUVIS_CUDA_OPEN_DEVICE_SET)) ||
      (options.fd != 0 && !has(options, CUVIS_CUDA_OPEN_FD_SET))) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "device and fd need their flags, CUVIS_CUDA_OPEN_DEVICE_SET and CUVIS_CUDA_OPEN_FD_SET");
  }
}

Grant grant_by(const Ticket& ticket, std::chrono::milliseconds timeout) {
  if (ticket.process != this_process_id()) return request_grant(ticket, timeout);
  const auto granted = live_exports().find(ticket.export_id);
  if (!granted) fail_as_ended();
  return {std::make_unique<LocalKeepAlive>(granted->storage), granted->terms,
          granted->storage->share().handle.file, granted->description};
}

// The vendor's SDK has no server, so there is no lease, and nothing but the descriptor to go by.
Grant grant_vendors(const Descriptor& descriptor, const cuvis_cuda_open_options_t& options) {
  Grant grant{.terms = {descriptor, gpu_at(descriptor.device_ordinal).uuid(), random_id()}};
  const auto number = exporters_file(descriptor);
  if (!number) return grant;
  if (has(options, CUVIS_CUDA_OPEN_FD_SET)) {
    grant.file = std::make_shared<FileDescriptor>(FileDescriptor::duplicate(options.fd));
    return grant;
  }
  try {
    grant.file = std::make_shared<FileDescriptor>(
        FileDescriptor::take_from_process(descriptor.exporter_pid, *number));
  } catch (const Error& error) {
    fail(error.kind() == CUVIS_CUDA_ERROR_PERMISSION ? error.kind() : CUVIS_CUDA_ERROR_UNREACHABLE,
         "{}; the descriptor is the cuvis SDK's, so pass its file descriptor in the options, or "
         "export through LEGACY",
         error.what());
  }
  return grant;
}

Device& device_to_map_onto(Device& home, const cuvis_cuda_open_options_t& options) {
  if (!has(options, CUVIS_CUDA_OPEN_DEVICE_SET) || options.device == home.ordinal()) return home;
  Device& onto = device_at(options.device);
  if (onto.gpu() == nullptr || home.gpu() == nullptr) {
    fail(CUVIS_CUDA_ERROR_NOT_AVAILABLE,
         "the buffer is on {}, and cannot be mapped onto {}; open it there and copy it",
         home.label(), onto.label());
  }
  require_peers(*onto.gpu(), *home.gpu());
  return onto;
}

// The driver does not open a LEGACY handle where it was made, and POOL has no need to: a peer uses
// the same addresses.
class Alias : public Allocation {
 public:
  Alias(std::shared_ptr<Storage> original, Gpu& accessor)
      : original_(std::move(original)), access_(accessor, *original_->device().gpu()) {}

  AddressRange range() const override { return original_->range(); }
  NativeHandle share() override { return original_->share().handle; }

 private:
  std::shared_ptr<Storage> original_;
  PeerGrant access_;
};

// An import needs its file only to be exported onwards. Half of the process's are left for its
// other work, however many imports it holds.
void spare_descriptors(Allocation& import, NativeHandle& handle) {
  if (handle.file && handle.file->get() >= descriptor_limit() / 2 && import.drop_file()) {
    handle.file.reset();
  }
}

// Where the memory is mapped already, the grant's lease is not needed and ends with the grant.
std::shared_ptr<Storage> storage_for(Grant& grant, const RandomId& exporter,
                                     const cuvis_cuda_open_options_t& options, bool read_only) {
  const Descriptor& descriptor = grant.terms.descriptor;
  const Backend& backend = backend_with(descriptor.backend);
  Device& home =
      device_at(backend.id() == CUVIS_CUDA_IPC_BACKEND_HOST ? CUVIS_CUDA_DEVICE_HOST
                                                            : gpu_with(grant.terms.gpu).ordinal());
  Device& onto = device_to_map_onto(home, options);
  const ImportTarget placement{home.gpu(), onto.gpu(), read_only && backend.can_write_protect()};
  // This process's own memory needs no lease, even if it comes back by way of another.
  auto original =
      mappings().find({grant.terms.memory_id, this_process_id(), home.ordinal(), false});
  const bool is_own = original && original->traits().origin != CUVIS_CUDA_MEM_IMPORTED;
  if (is_own) grant.keep_alive = std::make_unique<LocalKeepAlive>(original);
  const MappingKey key{grant.terms.memory_id, is_own ? this_process_id() : exporter, onto.ordinal(),
                       placement.write_protected};
  if (auto mapped = mappings().find(key)) return mapped;

  const bool is_alias = is_own && !backend.can_write_protect();
  Block block{.keep_alive = std::move(grant.keep_alive), .backend = &backend};
  block.allocation = is_alias
                         ? std::make_unique<Alias>(std::move(original), *onto.gpu())
                         : backend.open(read_handle(descriptor, std::move(grant.file)), placement);
  SharedMemory memory{grant.terms.memory_id, &home, block.allocation->share()};
  if (!is_own) spare_descriptors(*block.allocation, memory.handle);
  const Storage::Traits traits{.origin = CUVIS_CUDA_MEM_IMPORTED,
                               .write_protected = placement.write_protected};
  return mappings().insert(
      key, std::make_shared<Storage>(onto, std::move(block), traits, std::move(memory)));
}

}  // namespace

Import open_descriptor(const Descriptor& descriptor, const cuvis_cuda_open_options_t& options) {
  check_options(options);
  check_descriptor(descriptor);
  const auto ticket = read_ticket(descriptor);
  const std::chrono::milliseconds timeout(options.timeout_ms == 0 ? uint32_t{kDefaultTimeoutMs}
                                                                  : options.timeout_ms);
  Grant grant = ticket ? grant_by(*ticket, timeout) : grant_vendors(descriptor, options);
  if (!names_same_bytes(descriptor, grant.terms.descriptor)) {
    fail(CUVIS_CUDA_ERROR_DAMAGED, "the descriptor is damaged: it is not what its exporter wrote");
  }
  const bool read_only = has(options, CUVIS_CUDA_OPEN_READ_ONLY) || grant.terms.read_only != 0;
  auto storage = storage_for(grant, ticket.value_or(Ticket{}).process, options, read_only);
  if (descriptor.size > storage->range().size) {
    fail(CUVIS_CUDA_ERROR_DAMAGED,
         "the descriptor is damaged: its data ends at byte {} of an allocation of {}",
         grouped(descriptor.size), grouped(storage->range().size));
  }
  return {{std::move(storage), descriptor.offset, descriptor.size - descriptor.offset, read_only},
          std::move(grant.description),
          !ticket};
}

}  // namespace cuvis_cuda::impl
