#include "survival/footprint.hpp"

#include <malloc.h>

#include <filesystem>
#include <fstream>
#include <map>

#include "support/buffers.hpp"
#include "support/driver.hpp"
#include "support/emulator.hpp"
#include "support/files.hpp"
#include "support/served.hpp"

using namespace test;

namespace survival {
namespace {

// The library's own, beyond those that it starts once, at first need.
long threads() {
  std::map<std::string, long> lasting{
      {"cuvis-export", 1}, {"cuvis-free", 1}, {"cuvis-release", 1}, {"cuvis-copy", 15}};
  long count = 0;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    std::string name;
    std::ifstream(task.path() / "comm") >> name;
    if (name.starts_with("cuvis-") && --lasting[name] < 0) ++count;
  }
  return count;
}

long shared_mappings() {
  std::ifstream maps("/proc/self/maps");
  long count = 0;
  for (std::string line; std::getline(maps, line);)
    count += line.find("/memfd:") == std::string::npos ? 0 : 1;
  return count;
}

uint64_t bytes_held_after_trim(int on_device) {
  check(cuvis_cuda_mem_trim(on_device));
  cuvis_cuda_mem_counters_t held{.struct_size = sizeof held};
  check(cuvis_cuda_mem_get_counters(on_device, &held));
  return held.live_bytes + held.cached_bytes + held.leased_bytes + held.imported_bytes;
}

}  // namespace

std::string footprint() {
  uint64_t bytes = bytes_held_after_trim(CUVIS_CUDA_DEVICE_HOST);
  if (!on_host()) bytes += bytes_held_after_trim(device());
  std::string line = std::to_string(names_in("/proc/self/fd").size()) + " fds, " +
                     std::to_string(threads()) + " passing threads, " +
                     std::to_string(shared_mappings()) + " mappings, " + std::to_string(bytes) +
                     " bytes";
  if (!on_simulator()) return line;
  return line + ", " + std::to_string(simulator::live_allocations()) + " driver allocations, " +
         std::to_string(simulator::live_modules()) + " modules, " +
         std::to_string(simulator::live_streams()) + " streams, " +
         std::to_string(simulator::live_events()) + " events";
}

uint64_t resident_bytes() {
  // The process's figure would include the emulator's own memory, which grows with each mapping.
  if (emulator::is_in_use()) {
    const auto heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
  }
  const std::string status = read_file("/proc/self/status");
  const std::string key = "RssAnon:";
  return 1024 * std::stoull(status.substr(status.find(key) + key.size()));
}

uint64_t gpu_bytes_in_use() {
  if (on_host()) return 0;
  cuvis_cuda_device_properties_t gpu{.struct_size = sizeof gpu};
  uint64_t free = 0;
  check(cuvis_cuda_device_get_properties(device(), &gpu));
  check(cuvis_cuda_device_get_free_memory(device(), &free));
  return gpu.total_memory - free;
}

uint64_t gpu_slack() { return on_gpu() ? 32 * kMiB : 0; }

}  // namespace survival
