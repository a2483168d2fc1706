#include "io/tiff/sidecars.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "geometry/keys/file_type.hpp"
#include "io/envi/file_names.hpp"
#include "io/envi/metadata.hpp"
#include "io/envi/pairing.hpp"
#include "io/tiff/metadata/coordinate_system.hpp"

namespace cuvis_cuda::impl::tiff {
namespace {

constexpr uint64_t kMaxWorldFileBytes = 64 * kKiB;
constexpr auto kWorldExtensions =
    std::to_array({".tfw", ".TFW", ".tifw", ".tiffw", ".wld", ".WLD"});

std::string_view entry_in(const envi::Header& header, std::string_view key) {
  const auto entry = std::ranges::find(header.entries, key, &envi::Entry::key);
  return entry == header.entries.end() ? "" : envi::bare_value(entry->value);
}

// Returns "<stem>.hdr" if that is ENVI's header for a TIFF file. Any other belongs to another cube,
// and so its faults are not this one's.
std::optional<envi::Header> header_for_tiff(const std::string& stem) {
  const auto path = envi::find_header(stem);
  if (!path) return std::nullopt;
  try {
    envi::Header header = envi::read_header(*path);
    if (envi::names_tiff(entry_in(header, envi::kFileTypeKey))) return header;
  } catch (const Error& error) {
    const ErrorKind kind = error.kind();
    if (kind == CUVIS_CUDA_ERROR_SYSTEM || kind == CUVIS_CUDA_ERROR_OUT_OF_MEMORY) throw;
  }
  return std::nullopt;
}

// Reads a file's sidecars, and notes their paths.
class SidecarReader {
 public:
  SidecarReader(const Geometry& geometry, Annotations& annotations,
                std::vector<std::string>& warnings)
      : geometry_(geometry), annotations_(annotations), warnings_(warnings) {}

  std::vector<std::string> read(const std::string& path) && {
    const std::string stem = envi::without_extension(path);
    read_aux_xml(path + ".aux.xml");
    for (const char* extension : kWorldExtensions) {
      if (!annotations_.place.transform && annotations_.place.tie_points.empty())
        read_world_file(stem + extension);
    }
    auto header = header_for_tiff(path);
    if (!header) header = header_for_tiff(stem);
    if (header) take_header(*header);
    return std::move(paths_);
  }

 private:
  void read_aux_xml(const std::string& path) {
    if (!stat_file(path)) return;
    paths_.push_back(path);
    GdalMetadata& gdal = annotations_.gdal;
    if (!parse_aux_xml(InputFile(path).read_all(kMaxTagBytes), geometry_.bands, gdal))
      warnings_.push_back(format_text("{} is malformed, and is read up to the fault", path));
    Place& place = annotations_.place;
    if (!gdal.no_data.empty()) annotations_.no_data = gdal.no_data;
    if (const auto wkt = envi::trimmed(gdal.coordinate_system); !wkt.empty())
      place.system = geo_keys_of_wkt(wkt, place.system);
    if (const auto transform = parse_geotransform(gdal.geotransform)) {
      place.transform = transform;
      place.tie_points.clear();
    }
  }

  void read_world_file(const std::string& path) {
    if (!stat_file(path)) return;
    paths_.push_back(path);
    auto& transform = annotations_.place.transform;
    transform = parse_world_file(InputFile(path).read_all(kMaxWorldFileBytes));
    if (!transform)
      warnings_.push_back(format_text("{} is ignored, since it is not six numbers", path));
  }

  void take_header(envi::Header& header) {
    paths_.push_back(header.path);
    for (const auto& [key, extent] : {std::pair("samples", geometry_.width),
                                      {"lines", geometry_.height},
                                      {"bands", geometry_.bands}}) {
      if (envi::parse_number(entry_in(header, key)) == static_cast<double>(extent)) continue;
      warnings_.push_back(format_text("{} is ignored, since its \"{}\" is not the file's {}",
                                      header.path, key, extent));
      return;
    }
    annotations_.header_keys = envi::take_metadata(header);
    annotations_.gdal.comments += header.comments;
    warnings_.insert(warnings_.end(), header.warnings.begin(), header.warnings.end());
  }

  const Geometry& geometry_;
  Annotations& annotations_;
  std::vector<std::string>& warnings_;
  std::vector<std::string> paths_;
};

// Whether another picture has the same name but for its extension, as x.png has beside x.tif.
bool has_namesake(const std::string& path, std::initializer_list<std::string_view> extensions) {
  const std::string stem = envi::without_extension(path);
  return std::ranges::any_of(paths_starting_with(stem + '.'), [&](const std::string& other) {
    return file_name(other) != file_name(path) &&
           std::ranges::count(extensions, ascii_lowercase(other.substr(stem.size()))) != 0;
  });
}

}  // namespace

std::vector<std::string> read_sidecars(const std::string& path, const Geometry& geometry,
                                       Annotations& annotations,
                                       std::vector<std::string>& warnings) {
  return SidecarReader(geometry, annotations, warnings).read(path);
}

std::vector<std::string> stale_sidecars_of(const std::string& path) {
  std::vector<std::string> stale;
  for (const char* extension : {".aux.xml", ".ovr", ".msk", ".enp"}) {
    if (stat_file(path + extension)) stale.push_back(path + extension);
  }
  if (const auto header = header_for_tiff(path)) stale.push_back(header->path);
  // A sidecar that lacks the file's extension in its name may be another picture's.
  const std::string stem = envi::without_extension(path);
  if (const auto header = header_for_tiff(stem); header && !has_namesake(path, {".tif", ".tiff"}))
    stale.push_back(header->path);
  // A world file that is there before its picture is meant for it.
  if (!stat_file(path)) return stale;
  for (const char* extension : kWorldExtensions) {
    if (!stat_file(stem + extension) || has_namesake(path, {".tif", ".tiff"})) continue;
    if (ascii_lowercase(extension) != ".wld" ||
        !has_namesake(path, {".png", ".jpg", ".jpeg", ".jp2", ".bmp", ".gif"})) {
      stale.push_back(stem + extension);
    }
  }
  return stale;
}

}  // namespace cuvis_cuda::impl::tiff
