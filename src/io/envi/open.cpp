#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/log.hpp"
#include "geometry/keys/values.hpp"
#include "geometry/keys/wavelengths.hpp"
#include "image/measurement.hpp"
#include "io/envi/companions.hpp"
#include "io/envi/encoding.hpp"
#include "io/envi/envi.hpp"
#include "io/envi/file_names.hpp"
#include "io/envi/header.hpp"
#include "io/envi/metadata.hpp"
#include "io/envi/pairing.hpp"

namespace cuvis_cuda::impl {
namespace envi {
namespace {

constexpr std::string_view kIsNoFile = "is a broken link, a folder or a device, not a file";

std::string header_of_data(const std::string& path) {
  // Opening gives the reason why a path leads to no file.
  if (!examine_file(path)) const InputFile refused(path);
  if (names_cubert_file(path)) {
    fail(CUVIS_CUDA_ERROR_UNSUPPORTED,
         "{} is in one of Cubert's closed formats; export it as ENVI with Cubert's software", path);
  }
  if (is_never_data(path)) {
    fail(CUVIS_CUDA_ERROR_UNSUPPORTED,
         "{} is neither an ENVI header nor ENVI data; name the cube's .hdr file", path);
  }
  const std::string stem = without_extension(path);
  if (auto own = header_at(path)) return *own;
  if (auto shared = header_at(stem)) return *shared;
  for (const char* extension : kHeaderExtensions) {
    for (const std::string& header : {path + extension, stem + extension}) {
      if (!name_is_taken(header)) continue;
      fail(CUVIS_CUDA_ERROR_FILE_NOT_FOUND, "{} has no ENVI header; {} {}", path, header,
           kIsNoFile);
    }
  }
  fail(CUVIS_CUDA_ERROR_FILE_NOT_FOUND, "{} has no ENVI header; there is no {}.hdr{}", path, stem,
       stem == path ? "" : format_text(" or {}.hdr", path));
}

[[noreturn]] void fail_without_data(const std::string& header_path) {
  const std::string stem = without_extension(header_path);
  std::string reasons;
  for (const std::string& path : paths_starting_with(stem)) {
    if (names_header(path) || (path != stem && without_extension(path) != stem)) continue;
    reasons +=
        is_never_data(path)
            ? format_text("; {} is in another format, and is never taken for ENVI data", path)
            : format_text("; {} {}", path, kIsNoFile);
  }
  if (reasons.empty()) {
    reasons = format_text("; there is no {}, with or without an extension such as .raw", stem);
  }
  fail(CUVIS_CUDA_ERROR_FILE_NOT_FOUND, "{} has no data file{}", header_path, reasons);
}

std::string data_of_header(Header& header, const Encoding& encoding) {
  auto found = find_data(header.path, {encoding, header.notes});
  if (found.empty()) fail_without_data(header.path);
  const DataFile first = found.front();
  std::erase_if(found, [&](const DataFile& file) { return !file.may_be_read_as(encoding); });
  if (found.empty()) {
    fail(CUVIS_CUDA_ERROR_FILE_NOT_FOUND,
         "{} has no data file; {} belongs to {}, which describes another cube", header.path,
         first.path, first.other_header.value_or(""));
  }
  if (found.size() == 1) {
    const DataFile& file = found.front();
    if (!file.is_expected && (file.other_header || file.facts.size > encoding.file_size())) {
      header.warnings.push_back(format_text(
          "{} is taken for the data of {}, though it has an unusual extension and {}", file.path,
          header.path, file.other_header ? "a header of its own" : "is longer than described"));
    }
    return file.path;
  }
  std::string names;
  for (const auto& file : found)
    names += format_text("{}{}", names.empty() ? "" : " or ", file.path);
  fail(CUVIS_CUDA_ERROR_ARGUMENT, "the data of {} could be {}; name the data file instead",
       header.path, names);
}

// Moves the header's warnings out, and adds the others.
std::vector<std::string> take_warnings(Header& header, const Wavelengths& wavelengths) {
  std::vector<std::string> warnings = std::move(header.warnings);
  if (!header.strays.empty()) {
    const Entry& stray = header.strays.front();
    warnings.push_back(
        format_text("{}: {} is not of the form \"key = value\"; such lines are ignored",
                    header.place(stray), excerpt(stray.value)));
  }
  if (!wavelengths.warning.empty()) {
    warnings.push_back(format_text("{}: {}", header.path, wavelengths.warning));
  }
  return warnings;
}

// Under a word that we do not know, a longer file may be a container and no raw cube.
void warn_of_unknown_container(Header& header, const Metadata& metadata, const InputFile& data,
                               const Encoding& encoding) {
  const auto type = std::ranges::find(metadata, kFileTypeKey, &MetadataEntry::key);
  if (type == metadata.end() || is_envi_file_type(type->value)) return;
  if (data.size() == encoding.file_size()) return;
  header.warnings.push_back(format_text(
      "{} is read as raw data, though its file type is {} and it holds {} bytes, not {}",
      data.name(), excerpt(type->value), grouped(data.size()), grouped(encoding.file_size())));
}

// Otherwise a save in between would pair the old header with new files.
void require_same_header(const std::string& path, const std::optional<FileFacts>& as_read) {
  if (examine_file(path) != as_read) fail_as_changed(path);
}

void check_companion_keys(const EnviCube& cube) {
  if (cube.companion_keys.size() > kMaxCompanions) {
    fail(CUVIS_CUDA_ERROR_LIMIT, "{} is past the limit of {} companion images", cube.header_path,
         kMaxCompanions);
  }
  std::set<std::string_view> keys{kCubeKey};
  for (const std::string& key : cube.companion_keys) {
    const bool is_key = !key.empty() && key.size() < CUVIS_MAXBUF && key.find('\0') == kNowhere;
    if (is_key && keys.insert(key).second) continue;
    fail(CUVIS_CUDA_ERROR_DAMAGED, "{} lists the companion image {}, {}; remove that line",
         cube.header_path, excerpt(key), is_key ? "whose key is taken" : "which is no valid key");
  }
}

}  // namespace
}  // namespace envi

void EnviCube::require_unchanged() const {
  data.require_unchanged();
  const auto header = examine_file(header_path);
  // Another file under that name is a later save's, which leaves the open data as it was.
  if (header && header_as_read && header->is_same_file(*header_as_read) &&
      header != header_as_read) {
    fail_as_changed(header_path);
  }
}

EnviCube open_envi_quietly(const std::string& path) {
  using namespace envi;
  const std::string header_path = names_header(path) ? path : header_of_data(path);
  const auto header_as_read = examine_file(header_path);
  Header header = read_header(header_path);
  const Encoding encoding = read_encoding(header);

  const std::string data_path = names_header(path) ? data_of_header(header, encoding) : path;
  InputFile data(data_path);
  require_same_header(header_path, header_as_read);
  if (data.size() < encoding.file_size()) {
    fail(CUVIS_CUDA_ERROR_DAMAGED,
         "{} holds {} bytes, but {} describes {} ({}{}); the file is cut short", data_path,
         grouped(data.size()), header_path, grouped(encoding.file_size()),
         encoding.geometry.summary(),
         encoding.offset == 0 ? ""
                              : format_text(" after an offset of {}", grouped(encoding.offset)));
  }
  if (data.size() - encoding.offset >= 2 * encoding.geometry.bytes()) {
    header.warnings.push_back(format_text(
        "{} holds {} bytes, but {} describes only {} ({}); check its data type and sizes",
        data_path, grouped(data.size()), header_path, grouped(encoding.file_size()),
        encoding.geometry.summary()));
  }

  Metadata metadata = take_metadata(header);
  Wavelengths wavelengths = take_wavelengths(metadata, encoding.geometry.bands);
  if (metadata.size() > kMaxMetadataEntries) {
    fail(CUVIS_CUDA_ERROR_LIMIT, "{} is past the limit of {} keys", header_path,
         grouped(kMaxMetadataEntries));
  }
  warn_of_unknown_container(header, metadata, data, encoding);
  Geometry by_pixel = encoding.geometry;
  by_pixel.layout = CUVIS_CUDA_LAYOUT_BIP;
  auto warnings = take_warnings(header, wavelengths);
  return {.geometry = encoding.geometry,
          .description = std::make_shared<const ImageDescription>(
              by_pixel, std::move(wavelengths.nanometres), std::move(metadata),
              std::move(header.comments)),
          .header_path = header_path,
          .header_as_read = header_as_read,
          .data = std::move(data),
          .data_offset = encoding.offset,
          .big_endian = encoding.big_endian,
          .companion_keys = std::move(header.notes.companions),
          .warnings = std::move(warnings)};
}

EnviCube open_envi(const std::string& path) {
  EnviCube cube = open_envi_quietly(path);
  for (const std::string& warning : cube.warnings) log_warning(warning);
  return cube;
}

std::vector<EnviCube> open_companions(const EnviCube& cube) {
  using namespace envi;
  if (cube.companion_keys.empty()) return {};
  check_companion_keys(cube);
  std::vector<EnviCube> companions;
  for (const std::string& header : companion_headers(cube.header_path, cube.companion_keys)) {
    try {
      companions.push_back(open_envi(header));
    } catch (const Error& error) {
      require_same_header(cube.header_path, cube.header_as_read);
      fail(error.kind(), "{} lists the companion image {}: {}; the cube can still be loaded alone",
           cube.header_path, excerpt(cube.companion_keys[companions.size()]), error.what());
    }
  }
  require_same_header(cube.header_path, cube.header_as_read);
  return companions;
}

}  // namespace cuvis_cuda::impl
