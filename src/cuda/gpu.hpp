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
// Formats a UUID as nvidia-smi does: "GPU-8fa0d673-...".
std::string format_uuid(const Uuid& uuid);

// A CUDA device and its primary context. There is one object per GPU, which is never destroyed.
class Gpu : Immovable {
 public:
  explicit Gpu(int ordinal);

  int ordinal() const { return ordinal_; }
  CUdevice handle() const { return handle_; }
  const Uuid& uuid() const { return uuid_; }
  uint64_t total_memory() const { return total_memory_; }
  std::string name() const;
  int attribute(CUdevice_attribute which) const;
  // The compute capability as 10 * major + minor.
  int compute_capability() const;
  CUmemLocation location() const { return {CU_MEM_LOCATION_TYPE_DEVICE, ordinal_}; }

  // The primary context, which PyTorch, CuPy and the CUDA runtime share. It is retained on first
  // use and never released.
  CUcontext context();
  // Null unless this library has already retained the context.
  CUcontext context_if_started() const { return context_; }
  // Retains the context only if some code in the process has already started it, and otherwise
  // returns null.
  CUcontext context_if_active() noexcept;

 private:
  int ordinal_;
  CUdevice handle_ = 0;
  Uuid uuid_{};
  size_t total_memory_ = 0;
  std::atomic<CUcontext> context_ = nullptr;
};

// The number of GPUs, or 0 if there is no usable driver.
int usable_gpus();

// These start the driver, and throw if there is no such GPU.
const std::vector<std::unique_ptr<Gpu>>& all_gpus();
Gpu& gpu_at(int ordinal);
Gpu& gpu_with(const Uuid& uuid);

using Contexts = std::pmr::vector<CUcontext>;

// The primary contexts that any code in the process has started. Any of them may be using a given
// buffer: through peer access, in a copy, or as pinned host memory.
Contexts active_contexts();
// Whether the context is a primary one that this library has retained, rather than a green context
// or one from cuCtxCreate.
bool is_primary(CUcontext context);

// A scope guard that makes a context current. It also sets the relaxed capture mode, so that this
// thread's calls do not invalidate a graph capture elsewhere in the process. It restores the
// caller's context and mode.
class ContextGuard : Immovable {
 public:
  explicit ContextGuard(CUcontext context);
  explicit ContextGuard(Gpu& gpu) : ContextGuard(gpu.context()) {}
  // Does not throw. For destructors, which attempt their calls even if the context cannot be made
  // current.
  ContextGuard(CUcontext context, std::nothrow_t /*tag*/) noexcept;
  ~ContextGuard();

 private:
  CUresult pushed_;
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
  bool exchanged_;
};

}  // namespace cuvis_cuda::impl
