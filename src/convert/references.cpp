#include "convert/references.hpp"

#include <algorithm>
#include <cmath>

#include "image/band_match.hpp"
#include "image/image.hpp"
#include "image/no_data.hpp"
#include "memory/transfer/transfer.hpp"

namespace cuvis_cuda::impl {
namespace {

constexpr uint64_t kBytesAveragedAtOnce = 64 * kMiB;

// Turns a GivenReference into a PreparedReference: checks it, averages its lines if needed, and
// converts it to the target's crop, bands and layout.
class ReferenceBuilder {
 public:
  // Checks the shape, and fills in the name, wavelengths and no-data value of `prepared`.
  ReferenceBuilder(GivenReference given, std::string_view role, const Geometry& scene,
                   bool always_averages, PreparedReference& prepared)
      : given_(std::move(given)), scene_(scene), prepared_(prepared) {
    prepared.name =
        format_text("the {} reference{}", role, given_.file ? " " + given_.file->path : "");
    if (!given_) return;
    const ImageDescription* description = this->description();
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
    is_averaged_ = geometry.height > 1 && (always_averages || !is_full_size);
    fits_uint16_ = !is_averaged_ && (geometry.format == CUVIS_CUDA_FORMAT_UINT16 ||
                                     geometry.format == CUVIS_CUDA_FORMAT_UINT8);
    prepared.wavelengths = description->wavelengths();
    prepared.no_data = no_data_of(*description);
  }

  bool is_given() const { return static_cast<bool>(given_); }
  const std::string& name() const { return prepared_.name; }
  bool fits_uint16() const { return fits_uint16_; }
  uint64_t height() const { return given_ ? geometry().height : 1; }

  // Averages the lines if needed, and repeats a single spectrum across the width. Afterwards the
  // reference has the scene's width, and the scene's height or one line.
  void average_and_broadcast(Device& device, const ProgressCallback& progress) {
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

  // Returns some lines' values in BIP order, with NaN for no-data. A reference of one line returns
  // that line once, and an absent reference returns a single 0.
  std::vector<double> values_in_lines(uint64_t first, uint64_t count) const {
    if (!given_) return {0};
    Selection lines(geometry());
    if (height() > 1) lines.crop.y = first, lines.crop.height = count;
    Device& device = given_.image ? given_.image->device() : device_at(CUVIS_CUDA_DEVICE_HOST);
    const auto wide = allocate_image(
        device, {scene_.width, lines.crop.height, scene_.bands, CUVIS_CUDA_FORMAT_FLOAT64});
    const LoadedPart part = fetch(lines, device, {});
    convert_now(*part.image, part.selection, *wide);
    std::vector<double> values(wide->size() / sizeof(double));
    copy(host_region(values.data(), wide->size()), wide->whole());
    if (prepared_.no_data) std::ranges::replace(values, *prepared_.no_data, double{NAN});
    return values;
  }

  // Converts the selected part to the target's geometry on the device, as `prepared_.image`.
  void lay_out(Device& device, Selection selection, Geometry target,
               const ProgressCallback& progress) const {
    if (!given_) return;
    if (height() == 1) selection.crop.y = 0, selection.crop.height = target.height = 1;
    prepared_.image = allocate_image(device, target);
    const LoadedPart part = fetch(selection, device, progress);
    convert_now(*part.image, part.selection, *prepared_.image, progress);
  }

 private:
  const ImageDescription* description() const {
    return given_.file ? given_.file->description.get() : given_.image->description();
  }
  const Geometry& geometry() const { return description()->geometry(); }

  // Makes the selection available on a device. From a file, only its lines and bands are read.
  LoadedPart fetch(const Selection& selection, Device& device,
                   const ProgressCallback& progress) const {
    if (given_.file) return given_.file->load(selection, device, progress);
    if (&given_.image->device() == &device) return {given_.image, selection};
    auto moved = allocate_image(device, geometry());
    copy(moved->whole(), given_.image->whole());
    return {std::move(moved), selection};
  }

  // Returns the mean of the lines. No-data and NaN are skipped, and where no line has a valid value
  // the mean is NaN. A reference of one line is returned unchanged.
  std::vector<double> mean_line(const ProgressCallback& progress) const {
    const Geometry& own = geometry();
    const uint64_t line_bytes = own.bytes() / own.height;
    const uint64_t lines_per_batch =
        given_.file ? divide_up(kBytesAveragedAtOnce, line_bytes) : own.height;
    std::shared_ptr<Buffer> on_host;
    const double no_data = is_averaged_ ? prepared_.no_data.value_or(NAN) : NAN;
    std::vector<double> sums(own.width * own.bands);
    std::vector<uint32_t> counts(sums.size());
    for (uint64_t y = 0; y < own.height; ++y) {
      if (progress) progress(y * line_bytes, own.bytes());
      if (y % lines_per_batch == 0) {
        Selection lines(own);
        lines.crop = {0, y, own.width, std::min(lines_per_batch, own.height - y)};
        on_host = fetch(lines, device_at(CUVIS_CUDA_DEVICE_HOST), {}).image;
        await_default_stream(on_host->whole());
      }
      const StridedView view = strided_view_of(own, on_host->start());
      with_element_of(own.format, [&]<class Element>(Element) {
        for (uint64_t x = 0, index = 0; x < own.width; ++x) {
          for (uint64_t band = 0; band < own.bands; ++band, ++index) {
            const auto value = to_real<double>(read_as<Element>(pointer_to(
                view.start + y % lines_per_batch * view.line + x * view.pixel + band * view.band)));
            if (std::isnan(value) || value == no_data) continue;
            sums[index] += value;
            ++counts[index];
          }
        }
      });
    }
    if (progress) progress(own.bytes(), own.bytes());
    for (size_t index = 0; index < sums.size(); ++index) {
      sums[index] = counts[index] == 0 ? NAN : sums[index] / counts[index];
    }
    return sums;
  }

  GivenReference given_;
  Geometry scene_;
  PreparedReference& prepared_;
  bool is_averaged_ = false;
  bool fits_uint16_ = true;
};

// Counts how often white is above and below dark, over the elements that are valid in both.
struct Contrast {
  uint64_t values = 0;
  uint64_t brighter = 0;
  uint64_t darker = 0;

  // The shorter list is repeated to the length of the longer.
  void add(const std::vector<double>& dark, const std::vector<double>& white) {
    const size_t count = std::max(dark.size(), white.size());
    for (size_t index = 0, in_dark = 0, in_white = 0; index < count; ++index) {
      const double span = white[in_white] - dark[in_dark];
      values += std::isnan(span) ? 0U : 1U;
      brighter += span > 0 ? 1U : 0U;
      darker += span < 0 ? 1U : 0U;
      if (++in_dark == dark.size()) in_dark = 0;
      if (++in_white == white.size()) in_white = 0;
    }
  }

  // White must be brighter in 1% of the values, and at least a tenth as often as it is darker:
  // noise and hot pixels make a few values look right even in swapped references. Equal values, as
  // in a masked border, do not suggest a swap.
  bool is_usable() const {
    return brighter > 0 && brighter * 100 >= values && brighter * 10 >= darker;
  }
};

// Throws if white is hardly ever brighter than dark. The check starts with the middle lines, where
// good references pass at once, and reads the rest only if those leave doubt.
void require_white_above_dark(const ReferenceBuilder& dark, const ReferenceBuilder& white,
                              const Geometry& scene, const ProgressCallback& progress) {
  const uint64_t height = std::max(dark.height(), white.height());
  const uint64_t line = scene.width * scene.bands;
  const uint64_t lines_per_batch = divide_up(16 * kKiB, line);
  const uint64_t batches = divide_up(height, lines_per_batch);
  Contrast contrast;
  for (uint64_t batch = 0; batch < batches; ++batch) {
    if (progress) progress(batch * lines_per_batch * line, height * line);
    const uint64_t first = (batch + batches / 2) % batches * lines_per_batch;
    const uint64_t count = std::min(lines_per_batch, height - first);
    contrast.add(dark.values_in_lines(first, count), white.values_in_lines(first, count));
    if (contrast.brighter * 2 > contrast.values) return;
  }
  if (contrast.is_usable()) return;
  fail(CUVIS_CUDA_ERROR_ARGUMENT,
       "{} exceeds {} in only {} of {} values, so the reflectance would be 0 "
       "almost everywhere; {}",
       white.name(), dark.is_given() ? dark.name() : "0", grouped(contrast.brighter),
       grouped(contrast.values),
       contrast.darker > contrast.brighter && dark.is_given()
           ? "dark and white seem to be swapped"
           : "white has to be a capture of a lit white target");
}

}  // namespace

// The references are most of a calibration's memory traffic, so they stay uint16 where that is
// exact.
void prepare_references(const GivenReferences& given, Device& device, const ImageDescription& scene,
                        const Selection& selection, const Geometry& target,
                        const ProgressCallback& progress, Arithmetic& arithmetic) {
  const Geometry& whole = scene.geometry();
  ReferenceBuilder dark(given.dark, "dark", whole, given.always_averages, arithmetic.dark);
  ReferenceBuilder white(given.white, "white", whole, given.always_averages, arithmetic.white);
  require_references_fit(scene, arithmetic);
  Geometry geometry = target;
  geometry.format = dark.fits_uint16() && white.fits_uint16() ? CUVIS_CUDA_FORMAT_UINT16
                                                              : CUVIS_CUDA_FORMAT_FLOAT32;
  if (needs_wide_arithmetic(whole.format, target.format))
    geometry.format = CUVIS_CUDA_FORMAT_FLOAT64;
  dark.average_and_broadcast(device, progress);
  white.average_and_broadcast(device, progress);
  if (white.is_given()) require_white_above_dark(dark, white, whole, progress);
  dark.lay_out(device, selection, geometry, progress);
  white.lay_out(device, selection, geometry, progress);
}

// Without the source's wavelengths, the references can still be compared with each other.
void require_references_fit(const ImageDescription& source, const Arithmetic& arithmetic) {
  const NamedWavelengths scene{"the scene", source.wavelengths()};
  const NamedWavelengths dark{arithmetic.dark.name, arithmetic.dark.wavelengths};
  const NamedWavelengths white{arithmetic.white.name, arithmetic.white.wavelengths};
  require_same_wavelengths(dark, scene);
  require_same_wavelengths(white, scene.nanometres.empty() ? dark : scene);
}

}  // namespace cuvis_cuda::impl
