#include "io/tiff/page.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "geometry/geometry.hpp"
#include "io/raw/integer_cast.hpp"

namespace cuvis_cuda::impl::tiff {
namespace {

constexpr uint64_t kMaxPackedBits = 16;

[[noreturn]] void refuse_page(const std::string& path, std::string_view what) {
  fail(CUVIS_CUDA_ERROR_UNSUPPORTED,
       "{} has {}, which cannot be read; convert it with gdal_translate", path, what);
}

// Reads a tag that has a value for each sample.
uint64_t common_value(const Directory& directory, Tag tag, const Page& page,
                      const std::string& path) {
  if (page.samples == 1 || directory.count(tag) <= 1) return directory.number(tag, 1);
  const auto [least, most] = std::ranges::minmax(directory.numbers(tag, page.samples));
  if (least != most) refuse_page(path, "bands of different types");
  return least;
}

uint64_t checked_extent(uint64_t extent, uint64_t limit, const char* name,
                        const std::string& path) {
  if (extent == 0) fail(CUVIS_CUDA_ERROR_DAMAGED, "{}: a page's {} is 0 or missing", path, name);
  if (extent > limit) {
    fail(CUVIS_CUDA_ERROR_LIMIT, "{}: a page's {} is {}, and the limit is {}", path, name,
         grouped(extent), grouped(limit));
  }
  return extent;
}

void require_readable_samples(const Page& page, const std::string& path) {
  if (page.sample_format < kUnsigned || page.sample_format > kReal)
    refuse_page(path, "complex samples, or samples of an unknown kind");
  const bool has_whole_bytes = std::has_single_bit(page.bits) && page.bits <= 64 &&
                               page.bits >= (page.sample_format == kReal ? 16U : 8U);
  const bool is_packed =
      page.sample_format == kUnsigned && page.bits > 0 && page.bits < kMaxPackedBits;
  if (!has_whole_bytes && !is_packed)
    refuse_page(path, format_text("samples of an unusual size ({})", page.summary()));
  const bool can_predict = (page.predictor == kHorizontal && has_whole_bytes) ||
                           (page.predictor == kFloatingPoint && page.sample_format == kReal);
  if (page.predictor != kNoPredictor && !can_predict)
    refuse_page(path, format_text("the predictor {} for {}", page.predictor, page.summary()));
}

}  // namespace

uint64_t Page::rows_in(uint64_t block) const {
  if (is_tiled) return block_height;
  return std::min(block_height, height - block % blocks_in_plane() * block_height);
}

int32_t Page::format() const {
  if (sample_format == kReal) {
    if (bits == 16) return CUVIS_CUDA_FORMAT_FLOAT16;
    return bits == 32 ? CUVIS_CUDA_FORMAT_FLOAT32 : CUVIS_CUDA_FORMAT_FLOAT64;
  }
  return format_for({divide_up(bits, 8), sample_format == kSigned});
}

bool Page::has_plain_samples() const { return bits == 8 * element_size(format()); }

std::string Page::summary() const {
  const char* integer = sample_format == kSigned ? "signed" : "unsigned";
  return format_text("{} x {} x {}, {}-bit {}", width, height, samples, bits,
                     sample_format == kReal ? "float" : integer);
}

bool is_auxiliary(const Directory& directory) {
  constexpr uint64_t kReducedOrMask = 0b101;
  constexpr uint64_t kOldReduced = 2;
  return (directory.number(kNewSubfileType, 0) & kReducedOrMask) != 0 ||
         directory.number(kOldSubfileType, 0) == kOldReduced;
}

Page read_page(const Directory& directory, const std::string& path) {
  const auto side = [&](Tag tag, const char* name) {
    return checked_extent(directory.number(tag, 0), kMaxImageSide, name, path);
  };
  Page page{.width = side(kImageWidth, "width"),
            .height = side(kImageLength, "height"),
            .samples = checked_extent(directory.number(kSamplesPerPixel, 1), UINT16_MAX,
                                      "number of samples", path),
            .is_tiled = directory.count(kTileWidth) > 0,
            .compression = directory.number(kCompression, kUncompressed),
            .is_ycbcr = directory.number(kPhotometric, kMinIsBlack) == kYCbCr,
            .has_reversed_bits = directory.number(kFillOrder, 1) == 2};
  page.bits = common_value(directory, kBitsPerSample, page, path);
  page.sample_format = common_value(directory, kSampleFormat, page, path);
  if (page.sample_format == kUndefined) page.sample_format = kUnsigned;
  page.is_planar = page.samples > 1 && directory.number(kPlanarConfiguration, 0) == kSeparate;
  if (page.compression == kOldDeflate) page.compression = kDeflate;
  if (page.compression != kUncompressed) page.predictor = directory.number(kPredictor, 1);
  require_readable_samples(page, path);

  if (page.is_tiled) {
    page.block_width = side(kTileWidth, "tile width");
    page.block_height = side(kTileLength, "tile height");
  } else {
    const uint64_t rows = directory.number(kRowsPerStrip, 0);
    page.block_width = page.width;
    page.block_height = rows == 0 || rows >= kMaxImageSide ? page.height : rows;
  }
  if (directory.number(kImageDepth, 1) != 1) refuse_page(path, "a volume in one page");
  // libtiff turns YCbCr into RGB only for JPEG.
  if (page.is_ycbcr && (page.compression != kJpeg || page.is_planar) &&
      directory.numbers(kYCbCrSubsampling, 2) != std::vector<uint64_t>{1, 1}) {
    refuse_page(path, "subsampled YCbCr colours in a form other than ordinary JPEG");
  }
  return page;
}

}  // namespace cuvis_cuda::impl::tiff
