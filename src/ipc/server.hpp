#pragma once

#include <memory>

namespace cuvis_cuda::impl {

// Starts the thread that serves exports to importers, unless it is running. If its socket file has
// been removed, this creates a new one.
void start_server();

// Processes the releases and disconnects that have arrived, on this thread rather than waiting for
// the server's.
void process_pending_releases();

// Returns a token that, while it is held, keeps the server's socket file from being removed at
// exit.
std::shared_ptr<const void> keep_server_reachable();

}  // namespace cuvis_cuda::impl
