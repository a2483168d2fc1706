#include "io/tiff/writer.hpp"

#include <algorithm>
#include <list>

#include "base/log.hpp"
#include "io/raw/raw_cube.hpp"
#include "io/tiff/handle.hpp"
#include "io/tiff/raster.hpp"
#include "io/tiff/scratch.hpp"
#include "io/tiff/sidecars.hpp"
#include "os/process.hpp"

namespace cuvis_cuda::impl::tiff {
namespace {

// The pixels come first, after room for either form of header, and the directory last. Only then is
// it known whether a compressed file must be a BigTIFF.
constexpr uint64_t kPixelsStart = 64;
constexpr uint64_t kStripBytes = 128 * kKiB;
// What is compressed at once, on all cores.
constexpr uint64_t kBatchBytes = 16 * kMiB;

Page page_for(const Geometry& image, bool is_compressed, const std::string& path) {
  if (image.bands > UINT16_MAX) {
    fail(CUVIS_CUDA_ERROR_LIMIT, "{} would have {} bands, and TIFF's limit is {}; save it as ENVI",
         path, grouped(image.bands), grouped(UINT16_MAX));
  }
  const bool is_integer = is_integer_format(image.format);
  const auto integer_kind = limits_of(image.format).minimum < 0 ? kSigned : kUnsigned;
  // tifffile needs a further package for the floating-point predictor.
  Page page{.width = image.width,
            .height = image.height,
            .samples = image.bands,
            .bits = 8 * element_size(image.format),
            .sample_format = is_integer ? integer_kind : kReal,
            .is_planar = image.layout == CUVIS_CUDA_LAYOUT_BSQ && image.bands > 1,
            .block_width = image.width,
            .compression = is_compressed ? kDeflate : kUncompressed,
            .predictor = is_compressed && is_integer ? kHorizontal : kNoPredictor};
  // The strips of all bands for the same lines are in memory together.
  const uint64_t rows =
      std::min(kStripBytes / page.row_bytes(), kBatchBytes / (image.bytes() / image.height));
  page.block_height = std::clamp<uint64_t>(rows, 1, image.height);
  const uint64_t strips = page.blocks_in_plane() * page.samples / page.samples_in_plane();
  if (strips > kMaxBlocks || (is_compressed && page.row_bytes() > kMaxBlockBytes)) {
    fail(CUVIS_CUDA_ERROR_LIMIT,
         "{} would have {} strips of {} bytes, and the limits are {} strips and {} bytes for a "
         "compressed one; save it as ENVI",
         path, grouped(strips), grouped(page.block_height * page.row_bytes()), grouped(kMaxBlocks),
         grouped(kMaxBlockBytes));
  }
  return page;
}

void write_page(const Page& page, DirectoryWriter& tags) {
  tags.set(kImageWidth, page.width);
  tags.set(kImageLength, page.height);
  tags.set(kSamplesPerPixel, page.samples);
  tags.set_numbers(kBitsPerSample, std::vector(page.samples, page.bits));
  tags.set_numbers(kSampleFormat, std::vector(page.samples, page.sample_format));
  tags.set(kPhotometric, kMinIsBlack);
  tags.set_numbers(kExtraSamples, std::vector<uint64_t>(page.samples - 1));  // none is alpha
  tags.set(kPlanarConfiguration, page.is_planar ? kSeparate : kContiguous);
  tags.set(kRowsPerStrip, page.block_height);
  tags.set(kCompression, page.compression);
  if (page.predictor != kNoPredictor) tags.set(kPredictor, page.predictor);
}

// Returns a warning about what other programs will not find, or nothing.
std::string write_annotations(const ImageDescription& image, const std::string& path,
                              DirectoryWriter& tags) {
  std::vector<std::string> lost;
  const Annotations annotations = annotations_of(image, lost);
  const std::string xml = format_gdal_tag(annotations.gdal);
  if (xml.size() >= kMaxTagBytes) {
    fail(CUVIS_CUDA_ERROR_LIMIT, "the metadata of {} would hold {} bytes, and the limit is {}",
         path, grouped(xml.size()), grouped(kMaxTagBytes));
  }
  tags.set_text(kGdalMetadata, xml);
  tags.set_text(kGdalNoData, annotations.no_data);
  write_place(annotations.place, tags);
  if (lost.empty()) return "";
  const std::string list = as_list(lost);
  return format_text("{} has no GeoTIFF tags for the image's {}; only this library reads that back",
                     path, list.substr(1, list.size() - 2));
}

// libtiff compresses the strip as the only one of a file in memory.
std::string compress_strip(const Page& page, std::span<std::byte> rows, const std::string& path) {
  Handle strip({}, path, 2 * rows.size() + kMiB);
  strip.set(kImageWidth, page.width);
  strip.set(kImageLength, rows.size() / page.row_bytes());
  strip.set(kSamplesPerPixel, page.samples_in_plane());
  strip.set(kBitsPerSample, page.bits);
  strip.set(kPlanarConfiguration, kContiguous);
  strip.set(kCompression, page.compression);
  strip.set(kPredictor, page.predictor);
  return strip.encode(rows);
}

// A save of one page.
class Writer : public CubeWriter {
 public:
  Writer(const std::string& path, const ImageDescription& image, bool is_compressed,
         WhileWaiting while_waiting)
      : path_(path),
        geometry_(image.geometry()),
        page_(page_for(geometry_, is_compressed, path)),
        while_waiting_(std::move(while_waiting)),
        offsets_(planes() * page_.blocks_in_plane()),
        sizes_(offsets_.size()) {
    write_page(page_, tags_);
    warning_ = write_annotations(image, path, tags_);
    if (is_compressed) require_codec(page_.compression, path);
    for (uint64_t strip = 0; !is_compressed && strip < offsets_.size(); ++strip)
      place_strip(strip, page_.rows_in(strip) * page_.row_bytes());
    {
      const FileDescriptor lock = lock_out_other_saves(path, while_waiting_);
      files_.emplace_back(path, end_);
      for (const std::string& sidecar : stale_sidecars_of(path))
        files_.emplace_back(sidecar, OutputFile::Removal{});
    }
    file().reserve_space();
  }

  uint64_t lines_per_block() const override {
    return page_.is_uncompressed() ? 1 : page_.block_height;
  }

  void write(size_t /*image*/, const LineBlock& block) override {
    if (page_.is_uncompressed()) {
      write_raw_lines(file(), kPixelsStart, geometry_, block);
      return;
    }
    const uint64_t strips = planes() * divide_up(block.lines, page_.block_height);
    const uint64_t step = divide_up(kBatchBytes, page_.block_height * page_.row_bytes());
    for (uint64_t first = 0; first < strips; first += step)
      write_compressed(block, first, std::min(step, strips - first));
  }

  void commit() override {
    tags_.set_numbers(kStripOffsets, offsets_);
    tags_.set_numbers(kStripByteCounts, sizes_);
    const uint64_t offset = round_up(end_, 8);
    const auto [header, directory] = tags_.format(offset);
    require_file_size_allowed(offset + directory.size(), path_);
    file().write(0, std::as_bytes(std::span(header)));
    file().write(offset, std::as_bytes(std::span(directory)));
    OutputFile::publish(files_, while_waiting_);
    if (!warning_.empty()) log_warning(warning_);
  }

 private:
  const OutputFile& file() const { return files_.front(); }
  uint64_t planes() const { return page_.samples / page_.samples_in_plane(); }

  void place_strip(uint64_t strip, uint64_t size) {
    offsets_[strip] = end_;
    sizes_[strip] = size;
    end_ += size;
  }

  // Writes `count` of the block's strips, which are numbered plane after plane.
  void write_compressed(const LineBlock& block, uint64_t first, uint64_t count) {
    const uint64_t in_plane = divide_up(block.lines, page_.block_height);
    const auto start_of = [&](uint64_t strip) {
      return (strip / in_plane * block.lines + strip % in_plane * page_.block_height) *
             page_.row_bytes();
    };
    const uint64_t start = start_of(first);
    const auto rows = batch_.of_size(start_of(first + count) - start);
    block.fetch(start, rows.size(), [&](uint64_t offset, std::span<const std::byte> chunk) {
      std::memcpy(&rows[offset], chunk.data(), chunk.size());
    });

    std::vector<std::string> stored(count);
    for_each_chunk(count, 1, [&](uint64_t index, uint64_t /*one*/) {
      const uint64_t from = start_of(first + index);
      const uint64_t size = start_of(first + index + 1) - from;
      stored[index] = compress_strip(page_, rows.subspan(from - start, size), path_);
    });

    for (uint64_t strip = first; const std::string& bytes : stored) {
      require_file_size_allowed(end_ + bytes.size(), path_);
      file().write(end_, std::as_bytes(std::span(bytes)));
      place_strip(strip / in_plane * page_.blocks_in_plane() +
                      block.first_line / page_.block_height + strip % in_plane,
                  bytes.size());
      ++strip;
    }
  }

  std::string path_;
  Geometry geometry_;
  Page page_;
  WhileWaiting while_waiting_;
  std::vector<uint64_t> offsets_;
  std::vector<uint64_t> sizes_;
  uint64_t end_ = kPixelsStart;
  DirectoryWriter tags_;
  std::string warning_;
  Scratch batch_;
  std::list<OutputFile> files_;
};

}  // namespace

std::unique_ptr<CubeWriter> create_writer(const std::string& path, const ImageDescription& image,
                                          bool is_compressed, const WhileWaiting& while_waiting) {
  return std::make_unique<Writer>(path, image, is_compressed, while_waiting);
}

}  // namespace cuvis_cuda::impl::tiff
