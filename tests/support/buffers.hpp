#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "cuvis_cuda.h"
#include "support/pattern.hpp"
#include "support/target.hpp"

namespace test {

constexpr uint64_t kMiB = uint64_t{1} << 20;
constexpr int kAuto = CUVIS_CUDA_IPC_BACKEND_AUTO;

// Frees a handle at the end of its scope; converts to the handle, and out() receives one.
template <CUVIS_STATUS (*Free)(CUVIS_HANDLE*)>
class Owner {
 public:
  Owner() = default;
  Owner(Owner&& other) noexcept : handle_(std::exchange(other.handle_, 0)) {}
  Owner& operator=(Owner&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Owner() { reset(); }

  operator CUVIS_HANDLE() const { return handle_; }
  CUVIS_HANDLE* out() { return &handle_; }
  void reset() { Free(&handle_); }

 private:
  CUVIS_HANDLE handle_ = 0;
};
using Mem = Owner<cuvis_cuda_mem_free>;
using Ipc = Owner<cuvis_cuda_ipc_handle_free>;
using Mesu = Owner<cuvis_cuda_measurement_free>;

// Each fails the running case if the library refuses.
Mem allocate(uint64_t size, int backend = CUVIS_CUDA_IPC_BACKEND_AUTO, int on_device = device());
Mem buffer_of(const std::string& bytes, int backend = CUVIS_CUDA_IPC_BACKEND_AUTO,
              int on_device = device());
std::string contents(CUVIS_CUDA_MEM mem);
CUVIS_CUDA_MEM_VIEW view_of(CUVIS_CUDA_MEM mem);
cuvis_cuda_mem_info_t info_of(CUVIS_CUDA_MEM mem);
cuvis_cuda_image_description_t description_of(CUVIS_CUDA_MEM image);
cuvis_cuda_mem_counters_t counters(int of_device = device());

}  // namespace test
