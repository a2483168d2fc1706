#include "convert/calibration/reference.hpp"

#include <algorithm>
#include <cmath>

#include "convert/calibration/mean.hpp"
#include "image/image.hpp"
#include "image/no_data.hpp"
#include "memory/transfer/transfer.hpp"

namespace cuvis_cuda::impl {
namespace {

constexpr uint64_t kBytesAveragedAtOnce = 64 * kMiB;

// Makes the selection available on a device. From a file, only its lines and bands are read.
LoadedPart fetch(const GivenReference& given, const Selection& selection, Device& device,
                 const ProgressCallback& progress) {
  if (given.file) return given.file->load(selection, device, progress);
  if (&given.image->device() == &device) return {given.image, selection};
  auto moved = allocate_image(device, given.description()->geometry());
  copy(moved->whole(), given.image->whole());
  return {std::move(moved), selection};
}

}  // namespace

std::vector<double> ReferenceLines::values_in(uint64_t first, uint64_t count) const {
  if (!reference_) return {0};
  const Geometry& own = reference_.description()->geometry();
  Selection lines(own);
  if (own.height > 1) lines.crop.y = first, lines.crop.height = count;
  Device& device =
      reference_.image ? reference_.image->device() : device_at(CUVIS_CUDA_DEVICE_HOST);
  const auto wide =
      allocate_image(device, {own.width, lines.crop.height, own.bands, CUVIS_CUDA_FORMAT_FLOAT64});
  const LoadedPart part = fetch(reference_, lines, device, {});
  convert_now(*part.image, part.selection, *wide);
  std::vector<double> values(wide->size() / sizeof(double));
  copy(host_region(values.data(), wide->size()), wide->whole());
  if (no_data_) {
    const bool is_narrowed = own.format == CUVIS_CUDA_FORMAT_FLOAT32;
    std::ranges::replace(values, is_narrowed ? static_cast<float>(*no_data_) : *no_data_,
                         double{NAN});
  }
  return values;
}

ReferenceBuilder::ReferenceBuilder(GivenReference given, std::string_view role,
                                   const Geometry& scene, bool always_averages,
                                   PreparedReference& prepared)
    : given_(std::move(given)), scene_(scene), prepared_(prepared) {
  if (!given_) return;
  prepared.name =
      format_text("the {} reference{}", role, given_.file ? " " + given_.file->path : "");
  const ImageDescription* description = given_.description();
  if (description == nullptr) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "{} is a plain buffer; describe it with cuvis_cuda_image_from_mem", prepared.name);
  }
  const Geometry& geometry = description->geometry();
  if (geometry.bands != scene.bands || (geometry.width != scene.width && geometry.width != 1)) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "{} is {}, and the scene {}; a reference has the scene's {} bands, and is "
         "{} pixels wide or 1",
         prepared.name, geometry.summary(), scene.summary(), scene.bands, scene.width);
  }
  const bool is_full_size = geometry.width == scene.width && geometry.height == scene.height;
  is_averaged_ = geometry.height > 1 && (always_averages || given_.is_of_lines || !is_full_size);
  fits_uint16_ = !is_averaged_ && (geometry.format == CUVIS_CUDA_FORMAT_UINT16 ||
                                   geometry.format == CUVIS_CUDA_FORMAT_UINT8);
  prepared.wavelengths = description->wavelengths();
  prepared.no_data = no_data_of(*description);
  prepared.exposures = exposures_of(*description);
}

void ReferenceBuilder::average_and_broadcast(Device& device, const ProgressCallback& progress) {
  if (!given_ || (!is_averaged_ && geometry().width == scene_.width)) return;
  // A mean of valid values may equal the no-data value, so a mean has NaN for no-data instead.
  std::vector<double> line = mean_line(progress);
  if (is_averaged_ && prepared_.no_data) prepared_.no_data = NAN;
  const uint64_t bands = scene_.bands;
  line.reserve(scene_.width * bands);
  while (line.size() < scene_.width * bands) line.push_back(line[line.size() - bands]);
  given_ = {allocate_image(device, {scene_.width, 1, bands, CUVIS_CUDA_FORMAT_FLOAT64})};
  copy(given_.image->whole(), host_region(line.data(), given_.image->size()));
}

void ReferenceBuilder::lay_out(Device& device, Selection selection, Geometry target,
                               const ProgressCallback& progress) const {
  if (!given_) return;
  if (geometry().height == 1) selection.crop.y = 0, selection.crop.height = target.height = 1;
  if (fits_uint16_ && target.format == CUVIS_CUDA_FORMAT_FLOAT32) {
    target.format = CUVIS_CUDA_FORMAT_UINT16;
  }
  prepared_.image = allocate_image(device, target);
  const LoadedPart part = fetch(given_, selection, device, progress);
  convert_now(*part.image, part.selection, *prepared_.image, progress);
}

// A reference of one line is returned unchanged, with its no-data value.
std::vector<double> ReferenceBuilder::mean_line(const ProgressCallback& progress) const {
  const Geometry& own = geometry();
  const uint64_t line_bytes = own.bytes() / own.height;
  const uint64_t lines_per_batch =
      given_.file ? divide_up(kBytesAveragedAtOnce, line_bytes) : own.height;
  const double no_data = is_averaged_ ? prepared_.no_data.value_or(NAN) : NAN;
  RunningMean mean(own, true);
  for (uint64_t y = 0; y < own.height; y += lines_per_batch) {
    const auto report = [&](uint64_t done) {
      if (progress && y * line_bytes + done < own.bytes()) {
        progress(y * line_bytes + done, own.bytes());
      }
    };
    report(0);
    Selection lines(own);
    lines.crop = {0, y, own.width, std::min(lines_per_batch, own.height - y)};
    mean.add(*fetch(given_, lines, device_at(CUVIS_CUDA_DEVICE_HOST), {}).image, no_data, report);
  }
  if (progress) progress(own.bytes(), own.bytes());
  return mean.values();
}

}  // namespace cuvis_cuda::impl
