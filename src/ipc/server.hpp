#pragma once

namespace cuvis_cuda::impl {

// Starts, once in a process, the thread that hands exports to importers.
void start_server();

// Takes in the releases and hang-ups that have arrived, without waiting for that thread.
void settle_leases();

}  // namespace cuvis_cuda::impl
