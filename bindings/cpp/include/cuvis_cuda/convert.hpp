/**
 * @file
 * Conversions: from a raw cube to a model's input in one kernel.
 */
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "buffer.hpp"
#include "measurement.hpp"

namespace cuvis_cuda {

/** A rectangle of pixels. An extent of 0 reaches to the edge. */
struct Crop {
  uint64_t x = 0;       ///< Its first pixel in a line.
  uint64_t y = 0;       ///< Its first line.
  uint64_t width = 0;   ///< Pixels in a line.
  uint64_t height = 0;  ///< Lines.
};

/** What a conversion does; see #cuvis_cuda_conversion_options_t. */
struct ConversionOptions {
  /** The result's. By default the source's, or float32 with a reference, a scale or an offset. */
  std::optional<Format> format = {};
  std::optional<Layout> layout = {};  ///< The result's; by default the source's.
  Crop crop = {};                     ///< By default all pixels.
  Bands bands = {};                   ///< By default all.
  const Buffer* dark = nullptr;       ///< A reference; without one, dark is 0.
  const Buffer* white = nullptr;      ///< A reference; without one, nothing is divided.
  bool average_references = false;    ///< Average a reference's lines even if it is full-size.
  std::vector<double> scale = {};     ///< One for all the result's bands, or one for each.
  std::vector<double> offset = {};    ///< One for all the result's bands, or one for each.
  double minimum = -std::numeric_limits<double>::infinity();  ///< The least result.
  double maximum = std::numeric_limits<double>::infinity();   ///< The greatest result.
  Backend backend = Backend::kAuto;  ///< Of the buffers that Conversion::run() makes.
  /** Optional. Hears of the work on the references, and of each run on the host device. */
  ProgressCallback progress = {};
};

/** A conversion that is planned once and run for each frame. */
class Conversion : public Owner<Conversion, cuvis_cuda_conversion_free> {
 public:
  /** An empty owner. */
  Conversion() = default;

  /** Plans for images that are like @p source. It keeps its own copy of the references. */
  Conversion(int device, const Description& source, const ConversionOptions& options) {
    const auto bands = detail::for_c("Conversion", options.bands);
    auto given = detail::sized<cuvis_cuda_conversion_options_t>();
    given.flags = CUVIS_CUDA_CONVERT_CLAMP;
    if (options.layout) given.flags |= CUVIS_CUDA_CONVERT_LAYOUT_SET;
    if (options.average_references) given.flags |= CUVIS_CUDA_CONVERT_AVERAGE_REFERENCES;
    given.format = options.format ? static_cast<int32_t>(*options.format) : 0;
    given.layout = static_cast<int32_t>(options.layout.value_or(Layout::kBip));
    given.backend = static_cast<int32_t>(options.backend);
    given.x = options.crop.x;
    given.y = options.crop.y;
    given.width = options.crop.width;
    given.height = options.crop.height;
    given.bands = &bands;
    given.dark = reference(options.dark);
    given.white = reference(options.white);
    given.scale = options.scale.empty() ? nullptr : options.scale.data();
    given.scale_count = options.scale.size();
    given.offset = options.offset.empty() ? nullptr : options.offset.data();
    given.offset_count = options.offset.size();
    given.minimum = options.minimum;
    given.maximum = options.maximum;
    if (options.progress) given.progress = relay;
    detail::with_c_description("Conversion", source, [&](const auto& image) {
      reporting_to(options.progress, [&] {
        CUVIS_CUDA_CONVERSION conversion = 0;
        const CUVIS_STATUS status =
            cuvis_cuda_conversion_create(device, &image, &given, &conversion);
        if (status == status_ok) *this = adopt(conversion);
        return status;
      });
    });
    progress_ = options.progress;
  }

  /** Describes the result for the planned source. */
  Description description() const {
    auto found = detail::sized<cuvis_cuda_image_description_t>();
    check(cuvis_cuda_conversion_get_description(get(), &found));
    return detail::from_c(found);
  }

  /** Converts into a new image, in the stream's order and without waiting for it. */
  Buffer run(const Buffer& source, void* stream = nullptr) const {
    CUVIS_CUDA_MEM result = 0;
    reporting_to(progress_,
                 [&] { return cuvis_cuda_conversion_run(get(), source.get(), stream, &result); });
    return Buffer::adopt(result);
  }

  /** As run(), but into memory that is there, such as a channel's slot. */
  void run_into(const Buffer& source, const Buffer& target, void* stream = nullptr) const {
    reporting_to(progress_, [&] {
      return cuvis_cuda_conversion_run_into(get(), source.get(), target.get(), stream);
    });
  }

 private:
  // C keeps one callback for all of a conversion's calls, but each call carries its own exception
  // around C. So that callback passes on to the listener of the call that its thread is in.
  struct Listener {
    cuvis_cuda_progress_callback_t progress;
    void* progress_user;
  };

  static Listener& listener() {
    thread_local Listener current{};
    return current;
  }

  static int relay(uint64_t done, uint64_t total, void* /*user*/) {
    const Listener current = listener();
    return current.progress == nullptr ? 0 : current.progress(done, total, current.progress_user);
  }

  template <class Call>
  static void reporting_to(const ProgressCallback& progress, Call call) {
    detail::with_progress(Listener{}, progress, [&](const Listener& own) {
      const Listener outer = std::exchange(listener(), own);
      const CUVIS_STATUS status = call();
      listener() = outer;
      return status;
    });
  }

  // To C, an empty owner would mean that there is no reference.
  static CUVIS_CUDA_MEM reference(const Buffer* image) {
    if (image != nullptr && !*image) detail::refuse("Conversion", "a reference is an empty buffer");
    return image == nullptr ? 0 : image->get();
  }

  ProgressCallback progress_;
};

/** Plans a conversion, runs it once on the default stream, and frees it. */
inline Buffer convert(const Buffer& image, const ConversionOptions& options) {
  return Conversion(image.device(), image.description(), options).run(image);
}

}  // namespace cuvis_cuda
