#include "convert/file_run.hpp"

#include "image/image.hpp"
#include "memory/transfer/transfer.hpp"

namespace cuvis_cuda::impl {

FileRun::FileRun(const Conversion& conversion, SourceFile file,
                 const Describer::Description& target)
    : conversion_(conversion),
      planned_(conversion),
      file_(std::move(file)),
      outcome_(conversion.outcome_for(planned_->describer, file_, target)) {}

uint64_t FileRun::source_line_bytes() const {
  return source_of(0, 1).geometry_in(conversion_.source()).bytes();
}

bool FileRun::only_reads() const {
  return !planned_->describer.arithmetic().changes_values() &&
         result()->geometry().format == conversion_.source().format;
}

Selection FileRun::source_of(uint64_t first_line, uint64_t lines) const {
  Selection window = planned_->describer.selection();
  window.crop.y += first_line;
  window.crop.height = lines;
  return window;
}

Geometry FileRun::result_of(const LoadedPart& part) const {
  Geometry geometry = result()->geometry();
  geometry.height = part.selection.crop.height;
  return geometry;
}

Arithmetic FileRun::arithmetic_from(uint64_t first_line) const {
  Arithmetic arithmetic = planned_->describer.arithmetic();
  arithmetic.first_line = first_line;
  return arithmetic;
}

void FileRun::read(uint64_t first_line, uint64_t lines, const Buffer& target,
                   const ProgressCallback& progress) const {
  file_.read(source_of(first_line, lines), result()->geometry().layout, target, progress);
}

LoadedPart FileRun::load(uint64_t first_line, uint64_t lines,
                         const ProgressCallback& progress) const {
  return file_.load(source_of(first_line, lines), conversion_.device(), progress,
                    conversion_.source().layout);
}

void FileRun::convert(const LoadedPart& part, uint64_t first_line, const Buffer& target,
                      const ProgressCallback& progress) const {
  ConversionPlan(conversion_.device(), description_of(*part.image).geometry(), part.selection,
                 result_of(part), arithmetic_from(first_line))
      .run_now(*part.image, target, outcome_.marking, progress);
}

void FileRun::find_flags(const LoadedPart& part, uint64_t first_line, const Buffer& flags) const {
  const Flagger flagger(conversion_.device(), description_of(*part.image).geometry(),
                        part.selection, result_of(part), arithmetic_from(first_line),
                        conversion_.saturation_);
  try {
    flagger.run(part.image->start(), flags.start(), nullptr, outcome_.marking);
    await_default_stream(flags.whole());
  } catch (...) {
    flagger.fence_contexts();
    part.image->fence_contexts();
    flags.fence_contexts();
    throw;
  }
}

std::shared_ptr<Buffer> Conversion::load(const SourceFile& file,
                                         std::shared_ptr<Buffer> target) const {
  const Geometry& geometry = result().geometry();
  if (target) check_operand(*target, geometry, "target");
  const FileRun run(*this, file, target ? target->parts().description : nullptr);
  if (!target) target = allocate_image(device_, backend_, run.result());
  await_default_stream(target->writable(0, target->size()));
  const auto pages = target->storage().hold_pages_in_place();
  if (run.only_reads()) {
    run.read(0, geometry.height, *target, progress_);
  } else {
    run.convert(run.load(0, geometry.height, progress_), 0, *target, progress_);
  }
  return target;
}

std::shared_ptr<Buffer> Conversion::load_flags(const SourceFile& file) const {
  const FileRun run(*this, file, nullptr);
  const LoadedPart part = run.load(0, result().geometry().height, progress_);
  auto flags = allocate_image(device_, backend_, describe_flags(*run.result()));
  run.find_flags(part, 0, *flags);
  return flags;
}

}  // namespace cuvis_cuda::impl
