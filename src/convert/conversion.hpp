#pragma once

#include "convert/describer.hpp"
#include "convert/references.hpp"
#include "cuvis_cuda/convert.h"

namespace cuvis_cuda::impl {

// What a CUVIS_CUDA_CONVERSION handle refers to. It owns the ConversionPlan, checks the operands of
// each run, and describes the results.
class Conversion : Immovable {
 public:
  Conversion(Device& device, std::shared_ptr<const ImageDescription> source,
             const cuvis_cuda_conversion_options_t& options, const cuvis_cuda_bands_t& bands,
             GivenReferences references, ProgressCallback progress);

  const ImageDescription& result() const { return describer_->planned_result(); }
  const Geometry& source() const { return source_; }
  Device& device() const { return device_; }
  std::shared_ptr<Buffer> run(const Buffer& source, CUstream stream) const;
  void run_into(const Buffer& source, const Buffer& target, CUstream stream) const;
  // Describes the result for a line channel's line. Throws unless run_lines() is right for it.
  Describer::Description result_for_lines(const Describer::Description& line) const;
  // Runs a conversion that was planned for one line on any number of them, in BIL or BIP.
  void run_lines(Address source, Address target, uint64_t lines, CUstream stream) const;
  // Describes the result for a file. Throws if load() would refuse the file, or a target with that
  // description, which may be null.
  Describer::Outcome outcome_for(const SourceFile& file,
                                 const Describer::Description& target) const;
  // Converts a file, of which it reads only the selected lines and bands, and waits for the result.
  // If `target` is null, it allocates one.
  std::shared_ptr<Buffer> load(const SourceFile& file, std::shared_ptr<Buffer> target) const;
  void fence_contexts() const { plan_->fence_contexts(); }

 private:
  void check_operand(const Buffer& buffer, const Geometry& planned, std::string_view role) const;

  Device& device_;
  Geometry source_;
  int backend_;
  ProgressCallback progress_;
  std::unique_ptr<Describer> describer_;
  std::unique_ptr<ConversionPlan> plan_;
};

}  // namespace cuvis_cuda::impl
