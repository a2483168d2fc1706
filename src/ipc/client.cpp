#include "ipc/client.hpp"

#include "base/log.hpp"
#include "ipc/registry.hpp"
#include "memory/deferred.hpp"
#include "os/shared_memory.hpp"

namespace cuvis_cuda::impl {
namespace {

Socket::Result send_grant(const Socket& socket, uint64_t lease, const ExportInfo& terms,
                          const std::string& description) {
  const bool in_file = sizeof(LeaseReply) + description.size() > Socket::kMaxMessage;
  const LeaseReply answer{lease, kGranted, in_file ? 1U : 0U, terms};
  std::string bytes(bytes_of(answer));
  std::vector<int> files;
  if (const auto file = exporter_fd(terms.descriptor)) files.push_back(*file);
  FileDescriptor description_file;
  if (in_file) {
    description_file = create_shared_memory(description);
    files.push_back(description_file.get());
  } else {
    bytes += description;
  }
  return socket.send(bytes, files);
}

// Dropping the last reference to memory may wait for the GPU or run a user's callback, and the
// server thread must do neither.
void release_in_background(std::shared_ptr<void> reference) {
  defer([reference = std::move(reference)] { return true; });
}

}  // namespace

void Client::serve(unsigned max_requests) {
  try {
    Socket::Message message;
    for (; max_requests > 0 && !gone_; --max_requests) {
      const Socket::Result result = socket_.receive(message);
      if (result == Socket::Result::kWouldBlock) return;
      if (result == Socket::Result::kClosed) {
        drop();
      } else {
        handle(message);
      }
    }
  } catch (const std::exception& error) {
    log_warning(std::string("dropped an importer: ") + error.what());
    drop();
  }
}

void Client::handle(const Socket::Message& message) {
  const auto request = message.bytes.size() == sizeof(LeaseRequest)
                           ? read_as<LeaseRequest>(message.bytes.data())
                           : LeaseRequest{};
  const auto lease = leases_.find(request.lease);
  const bool is_open = request.kind == kOpen && lease == leases_.end();
  const bool is_end = request.kind == kRelease || request.kind == kAbandon;
  if (request.version != kProtocolVersion || (!is_open && !is_end)) {
    fail(CUVIS_CUDA_ERROR_DAMAGED, "it sent {} bytes that are no request", message.bytes.size());
  }
  if (is_open) {
    open(request);
  } else if (lease != leases_.end()) {
    end_lease(lease, request.kind == kRelease);
  }
}

void Client::open(const LeaseRequest& request) {
  auto granted = live_exports().find(request.export_id);
  if (!granted) {
    socket_.send(bytes_of(LeaseReply{request.lease, kEnded}));
    return;
  }
  // Start the lease before replying, so that the importer never has the memory without one.
  const auto lease = leases_.emplace(request.lease, granted->storage).first;
  lease->second->begin_lease();
  const ExportInfo terms = granted->terms;
  const std::string description = granted->description;
  // Drop the Export before replying: once the importer has its answer, the exporter's next free
  // must be the one that ends the export. That is safe on this thread because the lease holds the
  // storage. It does not hold a snapshot's source buffer, which is released in the background.
  auto original = granted->is_snapshot() ? granted->buffer : nullptr;
  granted.reset();
  if (original) release_in_background(std::move(original));
  try {
    if (send_grant(socket_, request.lease, terms, description) == Socket::Result::kDone) return;
  } catch (const Error& error) {
    socket_.send(std::string(bytes_of(LeaseReply{request.lease, kFailed})) + error.what());
  }
  end_lease(lease, true);
}

void Client::end_lease(Leases::iterator lease, bool reusable) {
  if (!reusable) lease->second->forbid_reuse();
  lease->second->end_lease();
  release_in_background(std::move(lease->second));
  leases_.erase(lease);
}

// The memory is not recycled, since a process that hangs up may have left kernels running on it.
void Client::drop() {
  gone_ = true;
  socket_.hang_up();
  while (!leases_.empty()) end_lease(leases_.begin(), false);
}

}  // namespace cuvis_cuda::impl
