#include "base/error.hpp"
#include "base/log.hpp"
#include "image/envi/encoding.hpp"
#include "image/envi/envi.hpp"
#include "image/envi/file_names.hpp"
#include "image/envi/header.hpp"
#include "image/envi/metadata.hpp"
#include "image/envi/pairing.hpp"
#include "image/envi/values.hpp"
#include "image/envi/wavelengths.hpp"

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
       stem == path ? "" : text(" or {}.hdr", path));
}

[[noreturn]] void fail_without_data(const std::string& header_path) {
  const std::string stem = without_extension(header_path);
  std::string reasons;
  for (const std::string& path : paths_starting_with(stem)) {
    if (names_header(path) || (path != stem && without_extension(path) != stem)) continue;
    reasons += is_never_data(path)
                   ? text("; {} is in another format, and is never taken for ENVI data", path)
                   : text("; {} {}", path, kIsNoFile);
  }
  if (reasons.empty()) {
    reasons = text("; there is no {}, with or without an extension such as .raw", stem);
  }
  fail(CUVIS_CUDA_ERROR_FILE_NOT_FOUND, "{} has no data file{}", header_path, reasons);
}

std::string data_of_header(Header& header, const Encoding& encoding) {
  auto found = find_data(header.path, {encoding, header.noted_extension});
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
      header.warnings.push_back(text(
          "{} is taken for the data of {}, though it has an unusual extension and {}", file.path,
          header.path, file.other_header ? "a header of its own" : "is longer than described"));
    }
    return file.path;
  }
  std::string names;
  for (const auto& file : found) names += text("{}{}", names.empty() ? "" : " or ", file.path);
  fail(CUVIS_CUDA_ERROR_ARGUMENT, "the data of {} could be {}; name the data file instead",
       header.path, names);
}

void log_warnings(const Header& header, const Wavelengths& wavelengths) {
  for (const auto& warning : header.warnings) log_warning(warning);
  if (!header.strays.empty()) {
    const Entry& stray = header.strays.front();
    log_warning(text("{}: {} is not of the form \"key = value\"; such lines are ignored",
                     header.place(stray), excerpt(stray.value)));
  }
  if (!wavelengths.fault.empty()) {
    log_warning(text("{}: {}; the cube has no wavelengths", header.path, wavelengths.fault));
  }
}

}  // namespace
}  // namespace envi

EnviCube open_envi(const std::string& path) {
  using namespace envi;
  const std::string header_path = names_header(path) ? path : header_of_data(path);
  const auto header_as_read = examine_file(header_path);
  Header header = read_header(header_path);
  const Encoding encoding = read_encoding(header);

  const std::string data_path = names_header(path) ? data_of_header(header, encoding) : path;
  InputFile data(data_path);
  // Otherwise a save in between would pair the old header with the new data.
  if (examine_file(header_path) != header_as_read) {
    fail(CUVIS_CUDA_ERROR_SYSTEM, "{} changed while it was being read; load it again", header_path);
  }
  if (data.size() < encoding.file_size()) {
    fail(CUVIS_CUDA_ERROR_DAMAGED,
         "{} holds {} bytes, but {} describes {} ({}{}); the file is cut short", data_path,
         grouped(data.size()), header_path, grouped(encoding.file_size()),
         encoding.geometry.summary(),
         encoding.offset == 0 ? "" : text(" after an offset of {}", grouped(encoding.offset)));
  }
  if (data.size() - encoding.offset >= 2 * encoding.geometry.bytes()) {
    header.warnings.push_back(
        text("{} holds {} bytes, but {} describes only {} ({}); check its data type and sizes",
             data_path, grouped(data.size()), header_path, grouped(encoding.file_size()),
             encoding.geometry.summary()));
  }

  Metadata metadata = take_metadata(header);
  Wavelengths wavelengths = take_wavelengths(metadata, encoding.geometry.channels);
  if (metadata.size() > kMaxMetadataEntries) {
    fail(CUVIS_CUDA_ERROR_LIMIT, "{} is past the limit of {} keys", header_path,
         grouped(kMaxMetadataEntries));
  }
  log_warnings(header, wavelengths);
  return {.geometry = encoding.geometry,
          .wavelengths = std::move(wavelengths.nanometres),
          .metadata = std::move(metadata),
          .data = std::move(data),
          .data_offset = encoding.offset,
          .big_endian = encoding.big_endian};
}

}  // namespace cuvis_cuda::impl
