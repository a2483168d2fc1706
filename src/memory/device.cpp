#include "memory/device.hpp"

#include <map>
#include <mutex>

#include "os/process.hpp"
#include "os/shared_memory.hpp"

namespace cuvis_cuda::impl {
namespace {

struct Devices {
  std::mutex mutex;
  std::map<int, Device> by_ordinal;
};

}  // namespace

Device::Device(Gpu* gpu) : gpu_(gpu), backends_(gpu), recycler_(total_memory()) {}

std::string Device::label() const {
  return gpu_ == nullptr ? "the host device" : format_text("device {}", ordinal());
}

uint64_t Device::total_memory() const {
  return gpu_ == nullptr ? total_host_memory() : gpu_->total_memory();
}

uint64_t Device::free_memory() const {
  if (gpu_ == nullptr) return free_host_memory();
  const ContextGuard guard(*gpu_);
  size_t free = 0;
  size_t total = 0;
  driver().cuMemGetInfo(&free, &total);
  return free;
}

Device& device_at(int ordinal) {
  Gpu* gpu = ordinal == CUVIS_CUDA_DEVICE_HOST ? nullptr : &gpu_at(ordinal);
  auto& devices = per_process<Devices>();
  const std::lock_guard lock(devices.mutex);
  return devices.by_ordinal.try_emplace(ordinal, gpu).first->second;
}

}  // namespace cuvis_cuda::impl
