#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "ipc/protocol.hpp"
#include "memory/block.hpp"

namespace cuvis_cuda::impl {

// The right to map an export, and what that takes.
struct Grant {
  std::unique_ptr<KeepAlive> keep_alive;  // first, so that it outlives the file
  Terms terms;
  std::shared_ptr<const FileDescriptor> file;
  std::string description;
};

// Asks another process for an export, over this process's one connection to it.
Grant request_grant(const Ticket& ticket, std::chrono::milliseconds timeout);

// A few connections stay open without a lease, for the next open.
void close_idle_connections();

[[noreturn]] void fail_as_ended();

}  // namespace cuvis_cuda::impl
