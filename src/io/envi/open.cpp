#include "io/envi/open.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "geometry/keys/values.hpp"
#include "geometry/keys/wavelengths.hpp"
#include "io/envi/encoding.hpp"
#include "io/envi/file_names.hpp"
#include "io/envi/header.hpp"
#include "io/envi/metadata.hpp"
#include "io/envi/pairing.hpp"
#include "io/envi/reader.hpp"

namespace cuvis_cuda::impl::envi {
namespace {

constexpr std::string_view kNotAFile = "is a broken link, a folder or a device, not a file";

std::string header_of_data(const std::string& path) {
  // If the path is no regular file, the attempt to open it throws with the exact reason.
  if (!stat_file(path)) const InputFile refused(path);
  if (has_cubert_extension(path)) {
    fail(CUVIS_CUDA_ERROR_UNSUPPORTED,
         "{} is in one of Cubert's closed formats; export it as ENVI with Cubert's software", path);
  }
  if (is_never_data(path)) {
    fail(CUVIS_CUDA_ERROR_UNSUPPORTED,
         "{} is neither an ENVI header nor ENVI data; name the cube's .hdr file", path);
  }
  const std::string stem = without_extension(path);
  if (auto own = find_header(path)) return *own;
  if (auto shared = find_header(stem)) return *shared;
  for (const char* extension : kHeaderExtensions) {
    for (const std::string& header : {path + extension, stem + extension}) {
      if (!name_is_taken(header)) continue;
      fail(CUVIS_CUDA_ERROR_FILE_NOT_FOUND, "{} has no ENVI header; {} {}", path, header,
           kNotAFile);
    }
  }
  fail(CUVIS_CUDA_ERROR_FILE_NOT_FOUND, "{} has no ENVI header; there is no {}.hdr{}", path, stem,
       stem == path ? "" : format_text(" or {}.hdr", path));
}

[[noreturn]] void fail_without_data(const std::string& header_path) {
  const std::string stem = without_extension(header_path);
  std::string reasons;
  for (const std::string& path : paths_starting_with(stem)) {
    if (has_header_extension(path) || (path != stem && without_extension(path) != stem)) continue;
    reasons +=
        is_never_data(path)
            ? format_text("; {} is in another format, and is never taken for ENVI data", path)
            : format_text("; {} {}", path, kNotAFile);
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
  fail(CUVIS_CUDA_ERROR_ARGUMENT, "the data of {} could be {}; name the data file instead",
       header.path, list_paths(found));
}

// Collects the header's warnings, and those about stray lines and wavelengths.
std::vector<std::string> take_warnings(Header& header, const Wavelengths& wavelengths) {
  std::vector<std::string> warnings = std::move(header.warnings);
  if (!header.stray_lines.empty()) {
    const Entry& stray = header.stray_lines.front();
    warnings.push_back(
        format_text("{}: {} is not of the form \"key = value\"; such lines are ignored",
                    header.place(stray), excerpt(stray.value)));
  }
  if (!wavelengths.warning.empty()) {
    warnings.push_back(format_text("{}: {}", header.path, wavelengths.warning));
  }
  return warnings;
}

// Warns if the `file type` is unknown and the file is longer than described: it may then be a
// container format and not a raw cube.
void warn_of_unknown_container(Header& header, const Metadata& metadata, const InputFile& data,
                               const Encoding& encoding) {
  const auto type = std::ranges::find(metadata, kFileTypeKey, &MetadataEntry::key);
  if (type == metadata.end() || is_envi_file_type(type->value)) return;
  if (data.size() == encoding.file_size()) return;
  header.warnings.push_back(format_text(
      "{} is read as raw data, though its file type is {} and it holds {} bytes, not {}",
      data.name(), excerpt(type->value), grouped(data.size()), grouped(encoding.file_size())));
}

}  // namespace

std::unique_ptr<CubeReader> open_reader(const std::string& path) {
  const std::string header_path = has_header_extension(path) ? path : header_of_data(path);
  const auto header_as_read = stat_file(header_path);
  Header header = read_header(header_path);
  const Encoding encoding = read_encoding(header);

  const std::string data_path =
      has_header_extension(path) ? data_of_header(header, encoding) : path;
  InputFile data(data_path);
  const bool is_growing = header.notes.is_growing;
  if (!is_growing) require_same_header(header_path, header_as_read);
  if (data.size() < encoding.file_size()) {
    fail(CUVIS_CUDA_ERROR_DAMAGED,
         "{} holds {} bytes, but {} describes {} ({}{}); the file is cut short", data_path,
         grouped(data.size()), header_path, grouped(encoding.file_size()),
         encoding.geometry.summary(),
         encoding.offset == 0 ? ""
                              : format_text(" after an offset of {}", grouped(encoding.offset)));
  }
  if (!is_growing && data.size() - encoding.offset >= 2 * encoding.geometry.bytes()) {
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
  StoredCube cube{.description = std::make_shared<const ImageDescription>(
                      by_pixel, std::move(wavelengths.nanometres), std::move(metadata),
                      std::move(header.comments)),
                  .layout = encoding.geometry.layout,
                  .big_endian = encoding.big_endian,
                  .is_growing = is_growing,
                  .header_path = header_path,
                  .data_path = data_path,
                  .companion_keys = std::move(header.notes.companions),
                  .warnings = std::move(warnings)};
  return std::make_unique<Reader>(
      std::move(cube), header_as_read,
      RawCube(std::move(data), {encoding.geometry, encoding.offset, encoding.big_endian}));
}

}  // namespace cuvis_cuda::impl::envi
