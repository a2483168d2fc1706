#include <cstring>
#include <optional>

#include "convert/calibration/flag_kernel.hpp"
#include "faults.hpp"
#include "library_kernels.hpp"
#include "operand.hpp"

namespace simulated {
namespace {

using cuvis_cuda::impl::FlagBand;
using cuvis_cuda::impl::FlagInput;
using cuvis_cuda::impl::FlagKernel;
using cuvis_cuda::impl::FlagParams;

// Runs the flag kernel a thread after another, and checks each access against the arguments.
class FlagMachine {
 public:
  FlagMachine(const FlagParams& params, const LaunchShape& shape) : params_(params), shape_(shape) {
    operands_.emplace_back(params.target, params.lines * params.pixels * 2, kReadWrite);
    add_input(params.band_table, params.bands * sizeof(FlagBand));
    uint64_t last_band = 0;
    for (uint64_t band = 0; band < params.bands; ++band) {
      const uint64_t entry = params.band_table + band * sizeof(FlagBand);
      last_band = std::max(last_band, read<FlagBand>(entry).source_band);
    }
    add_image(params.source, last_band + 1);
    for (const FlagInput& reference : {params.dark, params.white, params.captured_white}) {
      add_image(reference, params.bands);
    }
    add_image(params.unrounded, params.unrounded_bands);
  }

  template <class Kernel>
  void run() {
    for (const Operand& operand : operands_) operand.bytes();
    for (block_ = 0; block_ < shape_.grid[0]; ++block_) {
      tile_.assign(shape_.shared_bytes / 4, std::nullopt);
      for (thread_ = 0; thread_ < shape_.threads; ++thread_) Kernel::read(*this, params_);
      for (thread_ = 0; thread_ < shape_.threads; ++thread_) Kernel::write(*this, params_);
    }
    if (written_ != params_.lines * params_.pixels) misuse("a kernel leaves out some flags");
  }

  uint32_t thread() const { return thread_; }
  uint32_t block_x() const { return block_; }

  template <class Value>
  Value read(uint64_t address) const {
    const auto holds = [&](const auto& input) {
      return address >= input.first && address + sizeof(Value) <= input.second;
    };
    if (address % alignof(Value) != 0 || std::ranges::none_of(inputs_, holds)) {
      misuse("a kernel reads outside its inputs, or out of alignment");
    }
    Value value;
    std::memcpy(&value, bytes_at(address), sizeof value);
    return value;
  }

  void write(uint64_t address, uint16_t flags) const {
    if (address != params_.target + written_++ * sizeof flags) misuse("a kernel misplaces flags");
    std::memcpy(bytes_at(address), &flags, sizeof flags);
  }

  template <class Value>
  Value read_tile(uint32_t place) const {
    const std::optional<uint32_t> word = tile_.at(place / 4);
    if (!word) misuse("a kernel reads shared memory that it has not written");
    return *word;
  }
  void write_tile(uint32_t place, uint32_t word) const { tile_.at(place / 4) = word; }

 private:
  void add_input(uint64_t start, uint64_t size) {
    operands_.emplace_back(start, size, kRead);
    inputs_.emplace_back(start, start + size);
  }

  void add_image(const FlagInput& image, uint64_t bands) {
    const auto& view = image.view;
    if (view.start == 0) return;
    cuvis_cuda::impl::with_element_of(image.format, [&](auto sample) {
      add_input(view.start, (params_.lines - 1) * view.line + (params_.pixels - 1) * view.pixel +
                                (bands - 1) * view.band + sizeof sample);
    });
  }

  FlagParams params_;
  LaunchShape shape_;
  std::vector<Operand> operands_;
  std::vector<std::pair<uint64_t, uint64_t>> inputs_;  // the start and the end of each
  uint32_t block_ = 0;
  uint32_t thread_ = 0;
  mutable std::vector<std::optional<uint32_t>> tile_;
  mutable uint64_t written_ = 0;
};

}  // namespace

std::function<void()> work_of_flag_kernel(const std::string& name, const LaunchShape& shape,
                                          void** arguments) {
#define WORK_IF_NAMED(kernel, ...)                                                   \
  if (name == #kernel) {                                                             \
    return [machine = FlagMachine(*static_cast<const FlagParams*>(arguments[0]),     \
                                  shape)]() mutable { machine.run<__VA_ARGS__>(); }; \
  }
  CUVIS_CUDA_FLAG_KERNELS(WORK_IF_NAMED)
  return nullptr;
}

}  // namespace simulated
