#include "image/convert/pass.hpp"

#include <algorithm>
#include <cmath>

#include "image/convert/elements.hpp"
#include "image/image.hpp"
#include "memory/transfer.hpp"

namespace cuvis_cuda::impl {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

Limits<double> limits_of(int32_t format) {
  Limits<double> limits{-kInfinity, kInfinity};
  with_element_of(format, [&]<class Element>(Element) {
    if constexpr (std::is_same_v<Element, Half>) limits = {-65504, 65504};
    if constexpr (std::is_integral_v<Element>) {
      limits = {std::numeric_limits<Element>::min(), std::numeric_limits<Element>::max()};
    }
  });
  return limits;
}

template <class Real>
std::vector<BandTerms<Real>> terms_of(const Arithmetic& arithmetic, uint64_t bands) {
  const auto pick = [](const std::vector<double>& list, uint64_t band, double otherwise) {
    return static_cast<Real>(list.empty() ? otherwise : list[band % list.size()]);
  };
  std::vector<BandTerms<Real>> terms(bands);
  // Adding -0 changes no value, not even a zero's sign.
  for (uint64_t band = 0; band < bands; ++band) {
    terms[band] = {pick(arithmetic.scale, band, 1), pick(arithmetic.offset, band, -0.0)};
  }
  return terms;
}

}  // namespace

bool Arithmetic::changes_values() const {
  return !scale.empty() || !offset.empty() || dark || white || minimum != -kInfinity ||
         maximum != kInfinity;
}

Pass::Pass(Device& device, const Geometry& source, const Selection& selection,
           const Geometry& target, const Arithmetic& arithmetic)
    : device_(device), job_(copying_job(source, 0, target, 0)) {
  job_.source.start += selection.crop.y * job_.source.line + selection.crop.x * job_.source.pixel;
  pick(selection.bands);
  if (arithmetic.changes_values() || source.format != target.format) compute(arithmetic);
  prepare_job(job_, device_);
}

template <class Element>
Address Pass::keep(const std::vector<Element>& table) {
  const uint64_t size = table.size() * sizeof(Element);
  const Buffer& kept =
      *tables_.emplace_back(allocate_buffer(device_, size, CUVIS_CUDA_IPC_BACKEND_AUTO));
  copy(kept.whole(), host_region(table.data(), size));
  return kept.start();
}

// Bands at equal steps need no table.
void Pass::pick(const std::vector<uint32_t>& bands) {
  const uint32_t step = bands.size() > 1 ? bands[1] - bands[0] : 1;
  const auto is_uneven = [&](uint32_t band, uint32_t next) {
    return next <= band || next - band != step;
  };
  if (std::ranges::adjacent_find(bands, is_uneven) != bands.end()) {
    job_.band_map = keep(bands);
    return;
  }
  job_.source.start += bands.front() * job_.source.band;
  job_.source.band *= step;
  job_.source_reach = (bands.size() - 1) * job_.source.band;
}

void Pass::compute(const Arithmetic& arithmetic) {
  const bool is_wide = needs_wide_arithmetic(job_.source_format, job_.target_format);
  job_.terms = is_wide ? keep(terms_of<double>(arithmetic, job_.bands))
                       : keep(terms_of<float>(arithmetic, job_.bands));
  const auto [least, greatest] = limits_of(job_.target_format);
  job_.wide_limits = {std::clamp(arithmetic.minimum, least, greatest),
                      std::clamp(arithmetic.maximum, least, greatest)};
  job_.narrow_limits = {static_cast<float>(job_.wide_limits.minimum),
                        static_cast<float>(job_.wide_limits.maximum)};

  job_.reference_format = is_wide ? CUVIS_CUDA_FORMAT_FLOAT64 : CUVIS_CUDA_FORMAT_UINT16;
  const auto use = [&](const std::shared_ptr<Buffer>& reference) {
    if (!reference) return Plane{};
    const Geometry& geometry = tables_.emplace_back(reference)->description()->geometry();
    job_.reference_format = geometry.format;
    Plane plane = plane_of(geometry, reference->start());
    if (geometry.height == 1) plane.line = 0;
    return plane;
  };
  job_.dark = use(arithmetic.dark);
  job_.white = use(arithmetic.white);
}

void Pass::run(Address source, Address target, CUstream stream, bool swaps_bytes) const {
  Job job = job_;
  for (uint64_t* address : {&job.source.start, &job.source_begin, &job.source_end})
    *address += source;
  job.target.start += target;
  job.swaps_bytes = swaps_bytes;
  run_job(job, device_, stream);
}

void Pass::fence_contexts() const {
  for (const auto& table : tables_) table->fence_contexts();
}

void convert_now(const Buffer& source, const Selection& selection, const Buffer& target) {
  const Pass pass(target.device(), description_of(source).geometry(), selection,
                  description_of(target).geometry(), {});
  await_default_stream(source.whole());
  try {
    pass.run(source.start(), target.start(), nullptr);
    await_default_stream(target.whole());
  } catch (...) {
    pass.fence_contexts();
    source.fence_contexts();
    target.fence_contexts();
    throw;
  }
}

std::shared_ptr<Buffer> float32_copy_of(const Buffer& image, int backend) {
  const ImageDescription& description = description_of(image);
  Geometry geometry = description.geometry();
  geometry.format = CUVIS_CUDA_FORMAT_FLOAT32;
  auto result = allocate_image(image.device(), backend,
                               std::make_shared<ImageDescription>(
                                   geometry, description.wavelengths(), description.metadata()));
  convert_now(image, Selection(geometry), *result);
  return result;
}

}  // namespace cuvis_cuda::impl
