#include "convert/calibration/mean.hpp"

#include <cmath>

#include "convert/plan.hpp"
#include "image/header_keys.hpp"
#include "image/image.hpp"
#include "image/no_data.hpp"
#include "memory/transfer/transfer.hpp"
#include "os/thread_pool.hpp"

namespace cuvis_cuda::impl {

RunningMean::RunningMean(const Geometry& like, bool averages_lines)
    : geometry_{like.width, averages_lines ? 1 : like.height, like.bands,
                CUVIS_CUDA_FORMAT_FLOAT64},
      averages_lines_(averages_lines),
      sums_(geometry_.bytes() / sizeof(double)),
      counts_(sums_.size()) {}

template <class Element>
void RunningMean::add_pixel(Address start, uint64_t band_stride, double no_data, uint64_t pixel) {
  const uint64_t bands = geometry_.bands;
  for (uint64_t band = 0; band < bands; ++band) {
    const auto value = to_real<double>(read_as<Element>(pointer_to(start + band * band_stride)));
    if (std::isnan(value) || value == no_data) continue;
    sums_[pixel * bands + band] += value;
    ++counts_[pixel * bands + band];
  }
}

void RunningMean::add(const Buffer& image, double no_data, const Progress& progress) {
  const Geometry& own = description_of(image).geometry();
  if (own.width != geometry_.width || own.bands != geometry_.bands ||
      (!averages_lines_ && own.height != geometry_.height)) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "an image of {} cannot be averaged with those of {} x {} x {}",
         own.summary(), geometry_.width, geometry_.height, geometry_.bands);
  }
  std::shared_ptr<Buffer> downloaded;
  if (image.device().gpu() != nullptr) {
    downloaded = allocate_image(device_at(CUVIS_CUDA_DEVICE_HOST), own);
    copy(downloaded->whole(), image.whole());
  }
  const Buffer& on_host = downloaded ? *downloaded : image;
  await_default_stream(on_host.whole());

  const Strides strides = own.strides();
  // Threads share out the columns, so no two of them add to one sum.
  const auto add_columns = [&](uint64_t first, uint64_t count) {
    with_element_of(own.format, [&]<class Element>(Element) {
      for (uint64_t y = 0; y < own.height; ++y) {
        const uint64_t line = (averages_lines_ ? 0 : y) * own.width;
        for (uint64_t x = first; x < first + count; ++x) {
          add_pixel<Element>(on_host.start() + y * strides.line + x * strides.pixel, strides.band,
                             no_data, line + x);
        }
      }
    });
  };
  constexpr uint64_t kElementsInChunk = 256 * kKiB;
  constexpr uint64_t kColumnsInCacheLine = 32;
  for_each_chunk(own.width,
                 round_up(divide_up(kElementsInChunk, own.height * own.bands), kColumnsInCacheLine),
                 add_columns, [&](uint64_t done) {
                   if (progress) progress(own.bytes() / own.width * done);
                 });
}

std::vector<double> RunningMean::values() const {
  std::vector<double> means(sums_.size());
  for (size_t index = 0; index < sums_.size(); ++index) {
    means[index] = counts_[index] == 0 ? NAN : sums_[index] / static_cast<double>(counts_[index]);
  }
  return means;
}

std::shared_ptr<Buffer> RunningMean::image(Device& device, const ImageDescription& like) const {
  const std::vector<double> means = values();
  const auto wide = allocate_image(device, geometry_);
  copy(wide->whole(), host_region(means.data(), wide->size()));

  Geometry geometry = geometry_;
  geometry.layout = like.geometry().layout;
  if (!needs_wide_arithmetic(like.geometry().format, CUVIS_CUDA_FORMAT_FLOAT32)) {
    geometry.format = CUVIS_CUDA_FORMAT_FLOAT32;
  }
  Selection lines(like.geometry());
  lines.crop.height = geometry.height;
  // A mean of valid values may equal the no-data value, so a mean has NaN for no-data instead.
  Metadata overrides;
  if (no_data_of(like)) overrides.push_back({std::string(kNoDataKey), "nan"});
  auto mean = allocate_image(device, CUVIS_CUDA_IPC_BACKEND_AUTO,
                             describe_part(like, lines, geometry, true, overrides));
  convert_now(*wide, Selection(geometry_), *mean);
  return mean;
}

}  // namespace cuvis_cuda::impl
