#pragma once

#include <memory>

namespace cuvis_cuda::impl {

// Starts, once in a process, the thread that hands exports to importers. If its socket file has
// been removed since, it listens anew.
void start_server();

// Takes in the releases and hang-ups that have arrived, without waiting for that thread.
void settle_leases();

// The server's socket file is removed at exit, unless a result of this is still held.
std::shared_ptr<const void> keep_server_reachable();

}  // namespace cuvis_cuda::impl
