#include "io/envi/file_names.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "os/folder.hpp"

namespace cuvis_cuda::impl::envi {
namespace {

// Files with these extensions are never taken for ENVI data.
constexpr std::string_view kNonDataExtensions =
    // pictures
    ".png .jpg .jpeg .jp2 .tif .tiff .bmp .gif .webp .svg .pdf .ppm .pgm .pbm .pnm .pfm .exr "
    ".heic .heif .avif .jxl .j2k .tga .psd .dng .eps "
    // films
    ".avi .mp4 .mov .mkv .mpg .mpeg .webm .wmv "
    // what cameras, ENVI and GDAL put beside a cube
    ".xml .sta .stx .aux .ovr .enp .roi .evf .prj .wld .tfw .kml .kmz .log .nav .lcf .times .info "
    ".rrd .pgw .jgw .qml .qgz .shp .shx .dbf .geojson "
    // notes, scripts and checksums
    ".txt .csv .tsv .json .yaml .yml .ini .cfg .md .html .docx .xlsx .py .ipynb .m .md5 .sha256 "
    // copies and other containers
    ".bak .tmp .zip .gz .tar .7z .npy .npz .mat .h5 .nc "
    ".bz2 .xz .zst .tgz .rar .hdf .hdf4 .hdf5 .h4 .he4 .he5 .nc4 .gpkg .pix .vrt .ecw .sid .ntf "
    ".fits .las .laz .pkl .pt .pptx ";

std::string lower_extension(std::string_view path) { return ascii_lowercase(extension_of(path)); }

}  // namespace

std::string_view extension_of(std::string_view path) {
  const std::string_view name = file_name(path);
  return name.substr(std::min(name.rfind('.'), name.size()));
}

std::string without_extension(std::string_view path) {
  return std::string(path.substr(0, path.size() - extension_of(path).size()));
}

bool has_header_extension(std::string_view path) { return lower_extension(path) == ".hdr"; }

bool has_data_extension(std::string_view path) {
  return std::ranges::find(kDataExtensions, extension_of(path)) != kDataExtensions.end();
}

bool has_cubert_extension(std::string_view path) {
  const std::string extension = lower_extension(path);
  return extension == ".cu3" || extension == ".cu3s";
}

bool is_never_data(std::string_view path) {
  const std::string extension = lower_extension(path);
  if (extension.empty()) return false;
  return has_header_extension(path) || has_cubert_extension(path) || extension.ends_with('~') ||
         kNonDataExtensions.find(extension + ' ') != std::string_view::npos;
}

}  // namespace cuvis_cuda::impl::envi
