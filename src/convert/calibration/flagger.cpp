#include "convert/calibration/flagger.hpp"

#include <bit>
#include <cmath>

#include "convert/gpu/launch.hpp"
#include "geometry/keys/values.hpp"
#include "image/header_keys.hpp"
#include "image/image.hpp"
#include "image/no_data.hpp"
#include "memory/transfer/transfer.hpp"
#include "os/thread_pool.hpp"

namespace cuvis_cuda::impl {
namespace {

// The Machine of flag_kernel.hpp on the CPU.
struct HostMemory {
  template <class Value>
  Value read(uint64_t address) const {
    return read_as<Value>(pointer_to(address));
  }
};

FlagInput input_of(const PreparedReference& reference, uint64_t first_line) {
  if (!reference.image) return {};
  return {reference_view(*reference.image, first_line),
          description_of(*reference.image).geometry().format, reference.no_data.value_or(NAN)};
}

// A value does not fit either if it would round to the no-data marker.
Limits<double> fitting_values(int32_t format, Limits<double> clamp, bool marks_no_data) {
  if (format == CUVIS_CUDA_FORMAT_FLOAT16) return {-65520, 65520};
  if (format == CUVIS_CUDA_FORMAT_FLOAT64) return {std::numeric_limits<double>::lowest(), INFINITY};
  if (format == CUVIS_CUDA_FORMAT_FLOAT32) {
    constexpr double kGreatest = std::numeric_limits<float>::max();
    return {-kGreatest, kGreatest};
  }
  Limits<double> range = limits_of(format);
  if (marks_no_data) {
    no_data_marker(format, clamp.minimum, clamp.maximum) == range.minimum ? ++range.minimum
                                                                          : --range.maximum;
  }
  return {range.minimum - 0.5, range.maximum + 0.5};
}

std::optional<double> positive_key(const ImageDescription& image, std::string_view key) {
  const std::string* value = image.find(key);
  const auto number =
      value == nullptr ? std::nullopt : envi::parse_number(envi::bare_value(*value));
  return number > 0 ? number : std::nullopt;
}

}  // namespace

double saturation_of(const ImageDescription& source, double given) {
  if (std::isnan(given) || given < 0) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "the saturation is {}, and must be a count above 0", given);
  }
  if (given > 0) return given;
  const int32_t format = source.geometry().format;
  const double greatest = is_integer_format(format) ? limits_of(format).maximum : INFINITY;
  if (const auto ceiling = positive_key(source, "ceiling")) return std::min(*ceiling, greatest);
  const auto bits = positive_key(source, "bit depth");
  return bits ? std::min(std::exp2(*bits) - 1, greatest) : greatest;
}

std::shared_ptr<const ImageDescription> describe_flags(const ImageDescription& result) {
  Metadata metadata{{"band names", "{flags}"}};
  for (const MetadataEntry& entry : result.metadata()) {
    if (is_georeferencing_key(entry.key) || entry.key == "coordinate system string" ||
        entry.key == "projection info") {
      metadata.push_back(entry);
    }
  }
  const Geometry& whole = result.geometry();
  return std::make_shared<ImageDescription>(
      Geometry{whole.width, whole.height, 1, CUVIS_CUDA_FORMAT_UINT16}, std::vector<double>{},
      std::move(metadata));
}

Flagger::Flagger(Device& device, const Geometry& source, const Selection& selection,
                 const Geometry& result, const Arithmetic& arithmetic, double saturation)
    : device_(device),
      result_format_(result.format),
      is_wide_(needs_wide_arithmetic(source.format, result.format)),
      params_{.source = {strided_view_of(source, 0), source.format},
              .dark = input_of(arithmetic.dark, arithmetic.first_line),
              .white = input_of(arithmetic.white, arithmetic.first_line),
              .captured_white = input_of(arithmetic.white_terms.capture, arithmetic.first_line),
              .lines = result.height,
              .pixels = result.width,
              .bands = static_cast<uint32_t>(selection.bands.size()),
              .has_steps = arithmetic.steps != nullptr,
              .saturation = saturation,
              .clamp = {arithmetic.minimum, arithmetic.maximum}},
      unrounded_{result.width, result.height, result.bands, CUVIS_CUDA_FORMAT_FLOAT32} {
  StridedView& view = params_.source.view;
  view.start = selection.crop.y * view.line + selection.crop.x * view.pixel;
  // Neighbouring threads read neighbouring elements: the bands of BIP, and else the pixels.
  params_.lanes_are_adjacent = source.layout == CUVIS_CUDA_LAYOUT_BIP;
  params_.lanes = std::min(std::bit_floor(params_.bands), params_.lanes_are_adjacent ? 32U : 4U);

  std::vector<FlagBand> bands;
  for (const uint32_t band : selection.bands) {
    const auto term = [&](const std::vector<double>& list, double otherwise) {
      return list.empty() ? otherwise : list[bands.size() % list.size()];
    };
    bands.push_back({band, term(arithmetic.scale, 1), term(arithmetic.offset, 0)});
  }
  const auto table =
      allocate_buffer(device, bands.size() * sizeof(FlagBand), CUVIS_CUDA_IPC_BACKEND_AUTO);
  copy(table->whole(), host_region(bands.data(), table->size()));
  params_.band_table = table->start();
  tables_.push_back(table);
  // The conversion's own plan fences the other references.
  if (const auto& capture = arithmetic.white_terms.capture.image) tables_.push_back(capture);
  const bool is_narrow =
      is_integer_format(result.format) || result.format == CUVIS_CUDA_FORMAT_FLOAT16;
  if (arithmetic.steps && !arithmetic.steps->gives_classes() && is_narrow)
    unrounded_plan_.emplace(device, source, selection, unrounded_, arithmetic);
  if (Gpu* gpu = device.gpu()) {
    kernel_.emplace(embedded_module(*gpu), is_wide_ ? "flag_float64" : "flag_float32");
  }
}

void Flagger::run(Address source, Address flags, CUstream stream,
                  const NoDataMarking& marking) const {
  FlagParams params = params_;
  params.source.view.start += source;
  params.source.no_data = marking.source_no_data;
  params.target = flags;
  params.fitting = fitting_values(result_format_, params.clamp, marking.is_on);
  if (!unrounded_plan_) {
    launch(params, stream);
    return;
  }
  const auto results = allocate_image(device_, unrounded_);
  params.unrounded = {strided_view_of(unrounded_, results->start()), unrounded_.format};
  params.unrounded_bands = static_cast<uint32_t>(unrounded_.bands);
  try {
    unrounded_plan_->run(source, results->start(), stream, marking, {});
    launch(params, stream);
    results->storage().fence_stream(stream);
  } catch (...) {
    results->fence_contexts();
    throw;
  }
}

void Flagger::launch(const FlagParams& params, CUstream stream) const {
  if (!kernel_) {
    run_on_host(params);
    return;
  }
  const uint64_t blocks = divide_up(params.lines * params.pixels, kFlagThreads / params.lanes);
  const std::array<const void*, 1> arguments{&params};
  kernel_->launch({.grid = {static_cast<uint32_t>(blocks)},
                   .block = {kFlagThreads},
                   .shared_bytes = kFlagThreads * sizeof(uint32_t),
                   .stream = stream},
                  arguments);
}

void Flagger::run_on_host(const FlagParams& params) const {
  auto* flags_of =
      is_wide_ ? FlagKernel<double>::flags_of<HostMemory> : FlagKernel<float>::flags_of<HostMemory>;
  auto* target = reinterpret_cast<uint16_t*>(pointer_to(params.target));
  for_each_chunk(params.lines * params.pixels, divide_up(256 * kKiB, params.bands),
                 [&](uint64_t first, uint64_t count) {
                   for (uint64_t index = first; index < first + count; ++index) {
                     target[index] = static_cast<uint16_t>(flags_of({}, params, index, 0, 1));
                   }
                 });
}

void Flagger::fence_contexts() const {
  for (const auto& table : tables_) table->fence_contexts();
  if (unrounded_plan_) unrounded_plan_->fence_contexts();
}

}  // namespace cuvis_cuda::impl
