#pragma once

#include <cstdint>
#include <string>

namespace survival {

// What this process holds after a trim, on one line: file descriptors, threads, shared mappings,
// the library's counters and the simulated driver's objects.
std::string footprint();

// Private memory that is in use; under an emulator, only that of the heap.
uint64_t resident_bytes();
// By all processes; 0 on the host device.
uint64_t gpu_bytes_in_use();
// What a real driver may keep for itself.
uint64_t gpu_slack();

}  // namespace survival
