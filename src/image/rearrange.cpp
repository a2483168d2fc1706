#include "image/rearrange.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "cuda/function.hpp"
#include "image/description.hpp"
#include "image/embedded_kernels.hpp"
#include "image/rearrange_on_host.hpp"
#include "os/process.hpp"

namespace cuvis_cuda::impl {
namespace {

// Enough to fill any GPU many times; the kernels loop over the rest.
constexpr uint64_t kMostBlocks = 1 << 16;

class Kernels {
 public:
  const Function& find(Gpu& gpu, const std::string& name) {
    const std::lock_guard lock(mutex_);
    auto& module = modules_[&gpu];
    if (!module) {
      module = std::make_shared<Module>(
          gpu, embedded_kernels(),
          cuvis_cuda_jit_options_t{.fallback = CUVIS_CUDA_JIT_PREFER_BINARY});
    }
    return functions_.try_emplace({&gpu, name}, module, name.c_str()).first->second;
  }

 private:
  std::mutex mutex_;
  std::map<const Gpu*, std::shared_ptr<Module>> modules_;
  std::map<std::pair<const Gpu*, std::string>, Function> functions_;
};

template <class... Args>
void launch(Gpu& gpu, const std::string& name, uint64_t blocks, CUstream stream,
            const Args&... arguments) {
  const cuvis_cuda_launch_t shape{.grid = {static_cast<uint32_t>(std::min(blocks, kMostBlocks))},
                                  .block = {kThreadsPerBlock},
                                  .stream = stream};
  const std::array<const void*, sizeof...(Args)> pointers{&arguments...};
  per_process<Kernels>().find(gpu, name).launch(shape, pointers);
}

}  // namespace

void transpose(const Region& target, Address source, const Transposition& shape, CUstream stream) {
  const uint64_t element_size = target.size / (shape.batches * shape.rows * shape.columns);
  if (Gpu* gpu = target.device->gpu()) {
    const uint64_t tiles =
        shape.batches * divide_up(shape.rows, kTile) * divide_up(shape.columns, kTile);
    launch(*gpu, text("transpose_{}", 8 * element_size), tiles, stream, target.start, source,
           shape);
  } else {
    transpose_on_host(pointer_to(target.start), pointer_to(source), shape, element_size);
  }
}

void swap_bytes(const Region& data, uint64_t element_size, CUstream stream) {
  const uint64_t count = data.size / element_size;
  if (Gpu* gpu = data.device->gpu()) {
    launch(*gpu, text("swap_bytes_{}", 8 * element_size), divide_up(count, kThreadsPerBlock),
           stream, data.start, count);
  } else {
    swap_bytes_on_host(pointer_to(data.start), count, element_size);
  }
}

void convert_to_float(const Region& target, Address source, int32_t format, CUstream stream) {
  const uint64_t count = target.size / sizeof(float);
  if (Gpu* gpu = target.device->gpu()) {
    launch(*gpu, text("{}_to_float", format_name(format)), divide_up(count, kThreadsPerBlock),
           stream, target.start, source, count);
  } else {
    convert_to_float_on_host(pointer_to(target.start), pointer_to(source), count, format);
  }
}

}  // namespace cuvis_cuda::impl
