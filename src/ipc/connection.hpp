#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "ipc/protocol.hpp"
#include "memory/block.hpp"

namespace cuvis_cuda::impl {

// What an exporter grants an importer: a lease, and everything needed to map the export.
struct Grant {
  std::unique_ptr<KeepAlive> keep_alive;  // first, so that it outlives the file
  ExportInfo terms;
  std::shared_ptr<const FileDescriptor> file;
  std::string description;
};

// Asks another process for an export. All requests to one process share a connection.
Grant request_grant(const Ticket& ticket, std::chrono::milliseconds timeout);

// Closes the connections that hold no lease. A few are otherwise kept for later opens.
void close_idle_connections();

[[noreturn]] void fail_as_ended();

}  // namespace cuvis_cuda::impl
