#pragma once

#include "convert/describer.hpp"
#include "convert/references.hpp"
#include "cuvis_cuda/convert.h"

namespace cuvis_cuda::impl {

// What a conversion handle refers to: a plan, with the checks and descriptions around each run.
class Conversion : Immovable {
 public:
  Conversion(Device& device, std::shared_ptr<const ImageDescription> source,
             const cuvis_cuda_conversion_options_t& options, const cuvis_cuda_bands_t& bands,
             GivenReferences references);

  const ImageDescription& result() const { return describer_->planned_result(); }
  std::shared_ptr<Buffer> run(const Buffer& source, CUstream stream) const;
  void run_into(const Buffer& source, const Buffer& target, CUstream stream) const;
  // Describes the result for a file. Throws if load() would refuse the file, or such a target.
  Describer::Outcome outcome_for(const SourceFile& file,
                                 const Describer::Description& target) const;
  // Reads only the selected lines and bands, and has finished on return. A null target is
  // allocated.
  std::shared_ptr<Buffer> load(const SourceFile& file, std::shared_ptr<Buffer> target) const;
  void fence_contexts() const { plan_->fence_contexts(); }

 private:
  void check_operand(const Buffer& buffer, const Geometry& planned, std::string_view role) const;

  Device& device_;
  Geometry source_;
  int backend_;
  HostProgress progress_;
  std::unique_ptr<Describer> describer_;
  std::unique_ptr<ConversionPlan> plan_;
};

}  // namespace cuvis_cuda::impl
