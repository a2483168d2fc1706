#include "library_kernels.hpp"

#include <map>

#include "convert/gpu/kernels.hpp"
#include "convert/gpu/step_kernel.hpp"
#include "faults.hpp"
#include "operand.hpp"

namespace simulated {
namespace {

using namespace cuvis_cuda::impl;

// Memory that a kernel was given.
struct Window {
  uint64_t start = 0;
  uint64_t size = 0;

  bool holds(uint64_t address, uint64_t length) const {
    return address >= start && address + length <= start + size;
  }
};

Window window_of(const KernelParams& params, const StridedView& view, uint64_t bands,
                 uint64_t element_size) {
  if (view.start == 0) return {};
  return {view.start, (params.lines - 1) * view.line + (params.pixels - 1) * view.pixel +
                          (bands - 1) * view.band + element_size};
}

uint64_t size_of(int32_t format) {
  uint64_t size = 0;
  with_element_of(format, [&](auto sample) { size = sizeof sample; });
  return size;
}

class Machine {
 public:
  Machine(KernelParams params, const LaunchShape& shape, bool has_lines_in_grid)
      : shape_(shape), tile_(shape.shared_bytes) {
    if (has_lines_in_grid) params.lines = shape.grid[2];
    elements_ = params.lines * params.pixels * params.target_bands();
    const uint64_t terms =
        params.steps.start == 0 && params.reference_format == CUVIS_CUDA_FORMAT_FLOAT64 ? 16 : 8;
    target_ =
        window_of(params, params.target, params.target_bands(), size_of(params.target_format));
    inputs_ = {Window{params.source_begin, params.source_end - params.source_begin},
               window_of(params, params.dark, params.bands, size_of(params.reference_format)),
               window_of(params, params.white, params.bands, size_of(params.reference_format)),
               {params.terms, params.terms == 0 ? 0 : params.target_bands() * terms},
               {params.steps.start, params.steps.bytes},
               {params.band_map, params.band_map == 0 ? 0 : params.bands * sizeof(uint32_t)}};
    operands_.emplace_back(target_.start, target_.size, kReadWrite);
    for (const Window& input : inputs_) {
      if (input.size > 0) operands_.emplace_back(input.start, input.size, kRead);
    }
  }

  template <class Kernel>
  void run(const KernelParams& params, const Tiling& tiling) {
    run_blocks(params, [&] {
      for (thread_ = 0; thread_ < threads(); ++thread_) Kernel::read(*this, params, tiling);
      for (thread_ = 0; thread_ < threads(); ++thread_) Kernel::write(*this, params, tiling);
    });
  }

  template <class Kernel>
  void run_steps(const KernelParams& params, const StepTiling& tiling) {
    run_blocks(params, [&] {
      for (thread_ = 0; thread_ < threads(); ++thread_) Kernel::read(*this, params, tiling);
      for (uint32_t index = 0; index < params.steps.operations; ++index) {
        const Operation operation = Kernel::operation_at(*this, params, index);
        for (thread_ = 0; thread_ < threads(); ++thread_)
          Kernel::interpret(*this, params, tiling, operation);
      }
      for (thread_ = 0; thread_ < threads(); ++thread_) Kernel::write(*this, params, tiling);
    });
  }

  uint32_t thread() const { return thread_; }
  uint32_t threads() const { return shape_.threads; }
  uint32_t block_x() const { return block_[0]; }
  uint32_t block_y() const { return block_[1]; }
  uint32_t block_z() const { return block_[2]; }
  uint32_t blocks_x() const { return shape_.grid[0]; }

  template <class Value>
  Value read(uint64_t address) const {
    Value value;
    std::memcpy(&value, input_at(address, sizeof value, alignof(Value)), sizeof value);
    return value;
  }
  template <class Value>
  Value read_ahead(uint64_t address) const {
    return read<Value>(address);
  }
  template <class Element>
  uint32_t read_into_word(uint64_t address) const {
    return read<Bits<sizeof(Element)>>(address);
  }
  template <class Value>
  Value read_table(uint64_t address) const {
    return read<Value>(address);
  }

  template <class Value>
  void write(uint64_t address, const Value& value) const {
    std::memcpy(output_at(address, sizeof value), &value, sizeof value);
  }

  template <class Value>
  Value read_tile(uint32_t place) const {
    Value value;
    std::memcpy(static_cast<void*>(&value), tile_at(place, sizeof value), sizeof value);
    return value;
  }

  template <class Value>
  void write_tile(uint32_t place, Value value) const {
    std::memcpy(tile_at(place, sizeof value), static_cast<const void*>(&value), sizeof value);
  }

  void copy_piece_to_tile(uint32_t place, uint64_t address) const {
    std::memcpy(tile_at(place, kPiece), input_at(address, kPiece, kPiece), kPiece);
  }

 private:
  void run_blocks(const KernelParams& params, const std::function<void()>& run_block) {
    for (const Operand& operand : operands_) operand.bytes();
    for (block_[2] = 0; block_[2] < shape_.grid[2]; ++block_[2]) {
      for (block_[1] = 0; block_[1] < shape_.grid[1]; ++block_[1]) {
        for (block_[0] = 0; block_[0] < shape_.grid[0]; ++block_[0]) {
          std::ranges::fill(tile_, 0xCD);
          run_block();
        }
      }
    }
    if (written_ != elements_ * size_of(params.target_format))
      misuse("a kernel does not write its target just once");
  }

  // Sizes and alignments are powers of two. These are kept out of line to keep the kernels small.
  [[gnu::noinline]] const char* input_at(uint64_t address, uint64_t size,
                                         uint64_t alignment) const {
    const auto holds = [&](const Window& input) { return input.holds(address, size); };
    if ((address & (alignment - 1)) != 0 || std::ranges::none_of(inputs_, holds)) {
      misuse("a kernel reads outside its inputs, or out of alignment");
    }
    return bytes_at(address);
  }

  [[gnu::noinline]] char* output_at(uint64_t address, uint64_t size) const {
    if ((address & (size - 1)) != 0 || !target_.holds(address, size)) {
      misuse("a kernel writes outside its target, or out of alignment");
    }
    written_ += size;
    return bytes_at(address);
  }

  [[gnu::noinline]] uint8_t* tile_at(uint64_t place, uint64_t size) const {
    if ((place & (size - 1)) != 0 || place + size > tile_.size()) {
      misuse("a kernel goes outside its shared memory, or out of alignment");
    }
    return &tile_[place];
  }

  LaunchShape shape_;
  uint64_t elements_;
  Window target_;
  std::array<Window, 6> inputs_;
  std::vector<Operand> operands_;
  std::array<uint32_t, 3> block_{};
  uint32_t thread_ = 0;
  mutable std::vector<uint8_t> tile_;
  mutable uint64_t written_ = 0;
};

#define NAME_KERNEL(name, ...) {#name, &Machine::run<__VA_ARGS__>},
#define NAME_STEP_KERNEL(name, ...) {#name, &Machine::run_steps<__VA_ARGS__>},

std::function<void()> work_of_step_kernel(const std::string& name, const LaunchShape& shape,
                                          void** arguments) {
  static const auto& kernels =
      *new std::map<std::string, void (Machine::*)(const KernelParams&, const StepTiling&)>{
          CUVIS_CUDA_STEP_KERNELS(NAME_STEP_KERNEL)};
  const auto found = kernels.find(name);
  if (found == kernels.end() || is_switched_on("SIMULATED_CUDA_IDLE_KERNELS")) return nullptr;
  const auto params = *static_cast<const KernelParams*>(arguments[0]);
  const auto tiling = *static_cast<const StepTiling*>(arguments[1]);
  return [params, tiling, run = found->second, machine = Machine(params, shape, false)]() mutable {
    (machine.*run)(params, tiling);
  };
}

}  // namespace

std::function<void()> work_of_kernel(const std::string& name, const LaunchShape& shape,
                                     void** arguments) {
  if (auto work = work_of_step_kernel(name, shape, arguments)) return work;
  static const auto& kernels =
      *new std::map<std::string, void (Machine::*)(const KernelParams&, const Tiling&)>{
          CUVIS_CUDA_KERNELS(NAME_KERNEL)};
  if (auto work = work_of_flag_kernel(name, shape, arguments)) return work;
  const auto found = kernels.find(name);
  if (found == kernels.end() || is_switched_on("SIMULATED_CUDA_IDLE_KERNELS")) return nullptr;
  require(shape.threads <= kMaxThreads);
  const auto params = *static_cast<const KernelParams*>(arguments[0]);
  const auto tiling = *static_cast<const Tiling*>(arguments[1]);
  return [params, tiling, run = found->second,
          machine = Machine(params, shape, tiling.pixels != 0)]() mutable {
    (machine.*run)(params, tiling);
  };
}

}  // namespace simulated
