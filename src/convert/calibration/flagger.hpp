#pragma once

#include "convert/calibration/flag_kernel.hpp"
#include "convert/plan.hpp"
#include "cuda/function.hpp"

namespace cuvis_cuda::impl {

// Returns the count at which a source's sensor saturates: `given` unless that is 0, or else what
// the header or the format says. Where nothing does, it is infinite.
double saturation_of(const ImageDescription& source, double given);

// Describes the flags of a result, with the result's georeferencing.
std::shared_ptr<const ImageDescription> describe_flags(const ImageDescription& result);

// The flag kernel, ready to launch on any source of one geometry. The arithmetic's references must
// outlive its launches.
class Flagger : Immovable {
 public:
  Flagger(Device& device, const Geometry& source, const Selection& selection,
          const Geometry& result, const Arithmetic& arithmetic, double saturation);

  // Enqueues the kernel on a GPU, or runs it on the host.
  void run(Address source, Address flags, CUstream stream, const NoDataMarking& marking) const;
  // Keeps the tables' memory from being reused until the GPU work enqueued so far has finished.
  void fence_contexts() const;

 private:
  void launch(const FlagParams& params, CUstream stream) const;
  void run_on_host(const FlagParams& params) const;

  Device& device_;
  int32_t result_format_;
  bool is_wide_;
  FlagParams params_;  // as if the source began at address 0
  std::vector<std::shared_ptr<Buffer>> tables_;
  std::optional<Function> kernel_;  // on a GPU
  // Gives the steps' results in float32, where the result's own format may overflow.
  std::optional<ConversionPlan> unrounded_plan_;
  Geometry unrounded_;
};

}  // namespace cuvis_cuda::impl
