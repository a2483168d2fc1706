#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <memory_resource>
#include <new>
#include <string>
#include <vector>

#include "base/immovable.hpp"
#include "cuda/driver.hpp"

namespace cuvis_cuda::impl {

using Uuid = std::array<uint8_t, 16>;
std::string spell(const Uuid& uuid);

class Gpu : Immovable {
 public:
  explicit Gpu(int ordinal);

  int ordinal() const { return ordinal_; }
  CUdevice handle() const { return handle_; }
  const Uuid& uuid() const { return uuid_; }
  uint64_t total_memory() const { return total_memory_; }
  std::string name() const;
  int attribute(CUdevice_attribute which) const;
  // 10 * major + minor
  int compute_capability() const;
  CUmemLocation location() const { return {CU_MEM_LOCATION_TYPE_DEVICE, ordinal_}; }

  // The primary context, which PyTorch, CuPy and the CUDA runtime share. It is retained at first
  // need and never released.
  CUcontext context();
  // Null until then.
  CUcontext context_if_started() const { return context_; }
  // Null unless someone in the process has started it.
  CUcontext context_if_active() noexcept;

 private:
  int ordinal_;
  CUdevice handle_ = 0;
  Uuid uuid_{};
  size_t total_memory_ = 0;
  std::atomic<CUcontext> context_ = nullptr;
};

// 0 where there is no usable driver.
int usable_gpus();

// Each starts the driver, and throws if there is no such GPU.
const std::vector<std::unique_ptr<Gpu>>& all_gpus();
Gpu& gpu_at(int ordinal);
Gpu& gpu_with(const Uuid& uuid);

using Contexts = std::pmr::vector<CUcontext>;

// The primary contexts that anyone in the process has started. Any of them may be using a buffer:
// as a peer, in a copy, or because it is pinned.
Contexts active_contexts();
// Whether it is one of those, and not a green context or one from cuCtxCreate.
bool is_primary(CUcontext context);

// Makes a context current, and keeps this thread's calls from invalidating a graph capture
// elsewhere in the process. The caller's context and capture mode come back at the end.
class ContextGuard : Immovable {
 public:
  explicit ContextGuard(CUcontext context);
  explicit ContextGuard(Gpu& gpu) : ContextGuard(gpu.context()) {}
  // For destructors, which try their calls whether or not the context can be had.
  ContextGuard(CUcontext context, std::nothrow_t /*tag*/) noexcept;
  ~ContextGuard();

 private:
  CUresult pushed_;
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
  bool exchanged_;
};

}  // namespace cuvis_cuda::impl
