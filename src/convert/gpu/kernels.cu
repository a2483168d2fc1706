#include "convert/calibration/flag_kernel.hpp"
#include "convert/gpu/kernels.hpp"
#include "convert/gpu/step_kernel.hpp"

namespace cuvis_cuda::impl {
namespace {

extern __shared__ __align__(kPiece) uint8_t tile_memory[];

// The Machine of tiles.hpp on a real GPU.
struct CudaMachine {
  __device__ uint32_t thread() const { return threadIdx.x; }
  __device__ uint32_t threads() const { return blockDim.x; }
  __device__ uint32_t block_x() const { return blockIdx.x; }
  __device__ uint32_t block_y() const { return blockIdx.y; }
  __device__ uint32_t block_z() const { return blockIdx.z; }
  __device__ uint32_t blocks_x() const { return gridDim.x; }

  template <class Value>
  __device__ Value read(uint64_t address) const {
    return *static_cast<const Value*>(__cvta_global_to_generic(address));
  }

  // With a plain read(), the compiler keeps 16 bits across a loop, and then spends an instruction
  // on widening them.
  template <class Element>
  __device__ uint32_t read_into_word(uint64_t address) const {
    if constexpr (sizeof(Element) == 2) {
      uint32_t word;
      asm("ld.global.u16 %0, [%1];" : "=r"(word) : "l"(address));
      return word;
    } else {
      return read<uint32_t>(address);
    }
  }

  // For the tables that all blocks read, and that no kernel writes.
  template <class Value>
  __device__ Value read_table(uint64_t address) const {
    using Word = std::conditional_t<alignof(Value) == 16, uint4,
                                    std::conditional_t<alignof(Value) == 8, uint2, uint32_t>>;
    struct {
      Word words[sizeof(Value) / sizeof(Word)];
    } bits;
    const auto* from = static_cast<const Word*>(__cvta_global_to_generic(address));
    UNROLLED for (Word& word : bits.words) word = __ldg(from++);
    return bit_cast_to<Value>(bits);
  }

  // Runs are short, so this and copy_piece_to_tile() also prefetch 256 bytes into L2, which a
  // neighbouring block will need.
  template <class Chunk>
  __device__ Chunk read_ahead(uint64_t address) const {
#if __CUDA_ARCH__ >= 800
    if constexpr (sizeof(Chunk) == 8) {
      Chunk chunk;
      uint32_t* words = chunk.words;
      asm("ld.global.L2::256B.v2.u32 {%0, %1}, [%2];"
          : "=r"(words[0]), "=r"(words[1])
          : "l"(address));
      return chunk;
    }
#endif
    return read<Chunk>(address);
  }

  // cp.async needs no register for the data and does not wait, so a whole tile's loads are in
  // flight at once.
  __device__ void copy_piece_to_tile(uint32_t place, uint64_t address) const {
#if __CUDA_ARCH__ >= 800
    const auto to = static_cast<uint32_t>(__cvta_generic_to_shared(tile_memory + place));
    asm volatile("cp.async.cg.shared.global.L2::256B [%0], [%1], 16;" ::"r"(to), "l"(address));
#else
    *reinterpret_cast<uint4*>(tile_memory + place) = read<uint4>(address);
#endif
  }

  template <class Value>
  __device__ void write(uint64_t address, const Value& value) const {
    *static_cast<Value*>(__cvta_global_to_generic(address)) = value;
  }

  template <class Value>
  __device__ Value read_tile(uint32_t place) const {
    return *reinterpret_cast<const Value*>(tile_memory + place);
  }

  template <class Value>
  __device__ void write_tile(uint32_t place, Value value) const {
    *reinterpret_cast<Value*>(tile_memory + place) = value;
  }

  __device__ void await_tile() const {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
    __syncthreads();
  }
};

// The launch bound, from which the compiler limits the registers per thread. The specialized kernel
// would otherwise use 74. With 72, a multiprocessor holds four blocks of 224 threads instead of
// three.
template <class Kernel>
constexpr uint32_t kThreadsToFit = kMaxThreads;
template <bool kMarks>
constexpr uint32_t kThreadsToFit<ByTiles<ComputeWriter<2, float, uint16_t, kMarks>, false>> =
    4 * 224;

}  // namespace

// __grid_constant__ lets a kernel take a parameter's address without copying it. CUDA 12 also
// builds for GPUs before sm_70, which lack it.
#if __CUDA_ARCH__ >= 700
#define IN_PLACE __grid_constant__
#else
#define IN_PLACE
#endif

#define DEFINE_STEP_KERNEL(name, ...)                                            \
  extern "C" __global__ __launch_bounds__(kMaxThreads) void name(                \
      const IN_PLACE KernelParams params, const IN_PLACE StepTiling tiling) {    \
    const CudaMachine gpu{};                                                     \
    __VA_ARGS__::read(gpu, params, tiling);                                      \
    __syncthreads();                                                             \
    for (uint32_t index = 0; index < params.steps.operations; ++index) {         \
      const Operation operation = __VA_ARGS__::operation_at(gpu, params, index); \
      __VA_ARGS__::interpret(gpu, params, tiling, operation);                    \
      __syncthreads();                                                           \
    }                                                                            \
    __VA_ARGS__::write(gpu, params, tiling);                                     \
  }
CUVIS_CUDA_STEP_KERNELS(DEFINE_STEP_KERNEL)

#define DEFINE_KERNEL(name, ...)                                                 \
  extern "C" __global__ __launch_bounds__(kThreadsToFit<__VA_ARGS__>) void name( \
      const IN_PLACE KernelParams params, const IN_PLACE Tiling tiling) {        \
    const CudaMachine gpu{};                                                     \
    __VA_ARGS__::read(gpu, params, tiling);                                      \
    gpu.await_tile();                                                            \
    __VA_ARGS__::write(gpu, params, tiling);                                     \
  }
CUVIS_CUDA_KERNELS(DEFINE_KERNEL)

#define DEFINE_FLAG_KERNEL(name, ...)                              \
  extern "C" __global__ __launch_bounds__(kFlagThreads) void name( \
      const IN_PLACE FlagParams params) {                          \
    const CudaMachine gpu{};                                       \
    __VA_ARGS__::read(gpu, params);                                \
    __syncthreads();                                               \
    __VA_ARGS__::write(gpu, params);                               \
  }
CUVIS_CUDA_FLAG_KERNELS(DEFINE_FLAG_KERNEL)

}  // namespace cuvis_cuda::impl
