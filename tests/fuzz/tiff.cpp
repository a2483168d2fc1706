// A TIFF file is opened and read; and the texts that its tags and sidecars hold are understood.
// Either way, the description is then saved as TIFF's tags and read again.
#include <algorithm>

#include "fuzz/targets.hpp"
#include "geometry/keys/values.hpp"
#include "io/envi/header.hpp"
#include "io/envi/metadata.hpp"
#include "io/tiff/contents.hpp"
#include "io/tiff/metadata/coordinate_system.hpp"
#include "io/tiff/metadata/description.hpp"
#include "io/tiff/metadata/stack.hpp"
#include "io/tiff/reader.hpp"
#include "os/shared_memory.hpp"

namespace cuvis_cuda::impl::fuzz {
namespace {

constexpr uint64_t kTiffPixelsStart = 8;
constexpr uint64_t kTiffPixelBytes = 64;

InputFile tiff_in_memory(std::string_view contents) {
  return {create_shared_memory(contents), "/no folder/x.tif"};
}

tiff::DirectoryWriter tags_of_page(uint64_t bands) {
  tiff::DirectoryWriter tags;
  tags.set(tiff::kImageWidth, 2);
  tags.set(tiff::kImageLength, 2);
  tags.set(tiff::kBitsPerSample, 8);
  tags.set(tiff::kSamplesPerPixel, bands);
  tags.set(tiff::kStripOffsets, kTiffPixelsStart);
  return tags;
}

std::string tiff_file_of(const tiff::DirectoryWriter& tags) {
  const auto [header, directory] = tags.format(kTiffPixelsStart + kTiffPixelBytes);
  return header + std::string(kTiffPixelBytes, 'x') + directory;
}

tiff::DirectoryWriter tags_for(const ImageDescription& image) {
  std::vector<std::string> lost;
  const tiff::Annotations annotations = tiff::annotations_of(image, lost);
  tiff::DirectoryWriter tags = tags_of_page(image.geometry().bands);
  tags.set_text(tiff::kGdalMetadata, tiff::format_gdal_tag(annotations.gdal));
  tags.set_text(tiff::kGdalNoData, annotations.no_data);
  tiff::write_place(annotations.place, tags);
  return tags;
}

void save_and_read_tags(const ImageDescription& given) {
  const auto has_nul = [](const MetadataEntry& entry) {
    return (entry.key + entry.value).find('\0') != std::string::npos;
  };
  const uint64_t bands = given.geometry().bands;
  if (4 * bands > kTiffPixelBytes || std::ranges::any_of(given.metadata(), has_nul)) return;
  const ImageDescription image({2, 2, bands, CUVIS_CUDA_FORMAT_UINT8}, given.wavelengths(),
                               given.metadata(), given.comments());
  const InputFile file = tiff_in_memory(tiff_file_of(tags_for(image)));
  const auto again = without_refusal([&] { return tiff::read_contents(file, {}).description; });
  promise(image.wavelengths().empty() || again->wavelengths() == image.wavelengths(),
          "the wavelengths read back");
  promise(again->comments() == image.comments(), "the comments read back");
  for (const auto& [key, value] : image.metadata()) {
    const std::string* read = again->find(key);
    promise(key.starts_with("wavelength") || (read != nullptr && *read == value),
            format_text("the key {} = {} reads back", key, value).c_str());
  }
}

void read_tiff_file(std::string_view input) {
  if (input.empty()) fail(CUVIS_CUDA_ERROR_DAMAGED, "a file in memory cannot be empty");
  const tiff::Contents contents = tiff::read_contents(tiff_in_memory(input), {});
  save_and_read_tags(*contents.description);
  const tiff::Page& page = contents.raster.page;
  const Geometry& cube = contents.description->geometry();
  if (std::max(cube.bytes(), page.rows_in(0) * page.row_bytes()) > 64 * kKiB) return;
  const auto reader = tiff::open_reader(tiff_in_memory(input), {});
  Selection window(cube);
  for (const Crop& crop : {window.crop, {cube.width / 2, cube.height / 2, 1, 1}}) {
    window.crop = crop;
    std::vector<std::byte> elements(window.geometry_in(cube).bytes());
    reader->read(window)(0, elements);
  }
}

// Every parser gets the text, and takes what it understands.
void read_tiff_text(std::string_view input) {
  const Geometry geometry{2, 2, 2, CUVIS_CUDA_FORMAT_UINT8};
  const tiff::Stack stack = tiff::parse_stack(input, 1);
  std::vector<uint64_t> pages = stack.page_of_plane;
  std::ranges::sort(pages);
  promise(pages.empty() || (pages.size() == stack.planes && pages.back() == pages.size() - 1 &&
                            std::ranges::adjacent_find(pages) == pages.end()),
          "an order of the planes names each page once");

  const auto transform = tiff::parse_world_file(input.substr(0, input.find('<')));
  tiff::Annotations annotations{.place = {.transform = transform}};
  tiff::GdalMetadata& gdal = annotations.gdal;
  if (input.starts_with("ENVI")) {
    envi::Header header = envi::parse_header(std::string(input), "x.hdr");
    annotations.header_keys = envi::take_metadata(header);
  } else if (!tiff::parse_gdal_tag(input, geometry.bands, gdal) ||
             !tiff::parse_aux_xml(input, geometry.bands, gdal)) {
    fail(CUVIS_CUDA_ERROR_DAMAGED, "the XML is malformed");
  }
  if (!gdal.coordinate_system.empty())
    annotations.place.system = tiff::geo_keys_of_wkt(gdal.coordinate_system, {});
  std::vector<std::string> warnings;
  save_and_read_tags(*tiff::describe(geometry, std::move(annotations), warnings));
}

Inputs tiff_file_seeds() {
  const auto with_keys = [](Metadata keys) {
    return tiff_file_of(tags_for(
        ImageDescription({2, 2, 2, CUVIS_CUDA_FORMAT_UINT8}, {450, 550}, std::move(keys))));
  };
  tiff::DirectoryWriter stack = tags_of_page(1);
  stack.set_text(tiff::kImageDescription, "ImageJ=1\nimages=2\n");
  stack.set_text(tiff::kImageJMetadata, std::string("JIJIlbal\2\0\0\0a\0b\0", 16));
  stack.set_numbers(tiff::kImageJByteCounts, std::vector<uint64_t>{12, 2, 2});
  tiff::DirectoryWriter tiles = tags_of_page(2);
  tiles.set(tiff::kBitsPerSample, 12);
  tiles.set(tiff::kCompression, tiff::kUncompressed);
  tiles.set(tiff::kPredictor, tiff::kNoPredictor);
  tiles.set(tiff::kPlanarConfiguration, tiff::kSeparate);
  tiles.set(tiff::kTileWidth, 3);
  tiles.set(tiff::kTileLength, 1);
  tiles.set_numbers(tiff::kTileOffsets, std::vector<uint64_t>{8, 0, 30, 20});
  tiles.set_numbers(tiff::kTileByteCounts, std::vector<uint64_t>{5, 0, 5, 5});
  return {tiff_file_of(stack), tiff_file_of(tiles),
          with_keys({{"map info", "{UTM, 1, 1, 5, 6, 2, 2, 33, North, WGS-84, rotation=30}"}}),
          with_keys({{"geotiff keys", "{1024 code 1, 2057 real 6378137, 1026 text a%2cb}"},
                     {"geotiff tie points", "{0, 0, 5, 6}"}})};
}

Inputs tiff_text_seeds() {
  return {R"(<GDALMetadata><Item name="a">&amp;lt;&#x41;</Item><!-- c -->
<Item name="x" sample="1" role="scale">2</Item><Item name='wavelength' sample="0">450</Item>
<Item name="map_info" domain="ENVI"><![CDATA[{UTM}]]></Item></GDALMetadata>)",
          R"(<PAMDataset><SRS>GEOGCS["a",AUTHORITY["EPSG","4326"]]</SRS>
<Metadata><MDI key="a">b</MDI></Metadata>
<PAMRasterBand band="1"><Description>450 nm</Description></PAMRasterBand></PAMDataset>)",
          R"(<OME><Pixels SizeC="2"><Channel Name="a" EmissionWavelength="450"/>
<TiffData IFD="1"/><TiffData IFD="0" FirstC="1"/></Pixels></OME>)",
          "ImageJ=1.54\nimages=2\nchannels=2\nslices=1\n<a/>",
          R"({"shape": [2, 2, 2], "axes": "YXC", "truncated": true, "wavelengths": [4, 5]}<a/>)",
          "2\n0.5\n0\n-2\n100\n200\n<a/>",
          R"(ENVI
map info = {Geographic Lat/Lon, 1, 1, 5, 6, 1, 1, WGS-84}
coordinate system string = {GEOGCS["GCS_WGS_1984",a]}
fwhm = {1, 2}
data ignore value = 3
geo points = {1, 1, 2, 3}
band names = {a, b}
wavelength = {0.4, 0.5}
)"};
}

}  // namespace

const Target kTiff{"tiff", read_tiff_file, tiff_file_seeds};
const Target kTiffText{"tiff_text", read_tiff_text, tiff_text_seeds};

}  // namespace cuvis_cuda::impl::fuzz
