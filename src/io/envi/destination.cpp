#include "io/envi/destination.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "io/envi/file_names.hpp"
#include "io/envi/pairing.hpp"

namespace cuvis_cuda::impl::envi {
namespace {

// A cube that is on disk before the save: its header's hints, and the candidates for its data file.
struct ExistingCube {
  DataHints hints;
  std::vector<DataFile> data;

  explicit ExistingCube(const std::string& header_path)
      : hints(read_hints(header_path)), data(find_data(header_path, hints)) {}

  bool describes(const std::string& path) const {
    return data.size() == 1 && stat_file(path) == data.front().facts;
  }

  // Whether the file can be this cube's data. Sharing the stem is not enough: it also needs a usual
  // extension or enough bytes, and no header of its own.
  bool may_include(const DataFile& file) const {
    const auto& encoding = hints.encoding;
    if (file.other_header) return false;
    return has_data_extension(file.path) || (encoding && file.facts.size >= encoding->file_size());
  }
};

// Chooses the data file when the user named the header. It never picks an existing file other than
// that header's own data, since the user has not asked to overwrite one.
std::string data_for_header(const std::string& header_path) {
  const std::string stem = without_extension(header_path);
  std::string usual = has_data_extension(stem) ? stem : stem + ".raw";
  if (stat_file(header_path)) {
    const ExistingCube existing(header_path);
    std::vector<DataFile> files = existing.data;
    std::erase_if(files, [&](const DataFile& file) { return !existing.may_include(file); });
    if (files.size() == 1 &&
        (files[0].is_expected || existing.hints.has_size(files[0].facts.size))) {
      return files[0].path;
    }
    if (!files.empty()) {
      fail(CUVIS_CUDA_ERROR_ARGUMENT,
           "the data of {} could be {}; name the data file to replace it, or choose another name",
           header_path, list_paths(files));
    }
    const auto& encoding = existing.hints.encoding;
    if (existing.describes(usual) && encoding && existing.data[0].may_be_read_as(*encoding))
      return usual;
  }
  if (stat_file(usual)) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "saving {} would overwrite {}, which is not its data; name {} to replace it, or choose "
         "another name",
         header_path, usual, file_name(usual));
  }
  return usual;
}

// Refuses to write x.hdr next to x.HDR, which would remain and describe data that is gone.
void refuse_header_in_other_case(const std::string& header) {
  const std::string stem = without_extension(header);
  for (const char* extension : kHeaderExtensions) {
    const std::string other = stem + extension;
    const auto facts = stat_file(other);
    if (other == header || !facts) continue;
    if (facts == stat_file(header)) {
      // Both names lead to one file. On a case-insensitive file system that is harmless, and the
      // folder lists only one of them. If it lists both, they are links.
      const auto listed = paths_starting_with(stem);
      if (!std::ranges::binary_search(listed, header) ||
          !std::ranges::binary_search(listed, other)) {
        continue;
      }
    }
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "{} cannot be written beside {}, whose name differs only in case; keep to one of the two",
         header, other);
  }
}

// Finds an existing "<data>.hdr". A load prefers it to any other header of the data, so the save
// must replace it. Throws if that header belongs to another file.
std::optional<std::string> existing_own_header(const std::string& data) {
  auto header = find_header(data);
  if (!header) return std::nullopt;
  const ExistingCube existing(*header);
  for (const DataFile& file : existing.data) {
    if (file.other_header || stat_file(data) == file.facts) continue;
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "the header of {} would be {}, which belongs to {}; choose another name", data, *header,
         file.path);
  }
  return header;
}

// Chooses the data file and its headers from the path that the user gave for either.
Destination choose_data_and_headers(const std::string& path) {
  if (has_header_extension(path)) refuse_header_in_other_case(path);
  Destination destination{.data = has_header_extension(path) ? data_for_header(path) : path};
  auto& [data, own_header, shared_header, stale_sidecars] = destination;
  const std::string stem = without_extension(data);

  if (has_header_extension(path))
    (without_extension(path) == data ? own_header : shared_header) = path;
  if (!own_header) own_header = existing_own_header(data);
  if (shared_header) return destination;

  const auto existing_shared = stem == data ? std::nullopt : find_header(stem);
  if (existing_shared) {
    const ExistingCube existing(*existing_shared);
    const bool lost_its_data = existing.data.empty() && existing.hints.encoding;
    if (existing.describes(data) || lost_its_data) shared_header = existing_shared;
  }
  if (own_header || shared_header) return destination;

  // The ".2024" of "scan.2024" is not an extension, and must stay in the header's name.
  if (has_data_extension(data) && !existing_shared) {
    shared_header = stem + ".hdr";
  } else {
    own_header = data + ".hdr";
  }
  return destination;
}

}  // namespace

std::vector<std::string> Destination::headers() const {
  std::vector<std::string> all;
  if (own_header) all.push_back(*own_header);
  if (shared_header) all.push_back(*shared_header);
  return all;
}

std::vector<std::string> Destination::paths() const {
  std::vector<std::string> all = headers();
  all.insert(all.begin(), data);
  all.insert(all.end(), stale_sidecars.begin(), stale_sidecars.end());
  return all;
}

Destination choose_destination(const std::string& path) {
  if (file_name(path).empty()) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "the path \"{}\" has no file name; end it in .hdr", path);
  }
  if (!has_header_extension(path) && is_never_data(path)) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "{} cannot be saved: ENVI data is never a {} file; end the name in .hdr or .raw", path,
         extension_of(path));
  }
  Destination destination = choose_data_and_headers(path);

  const auto add_if_stale = [&](const std::string& sidecar) {
    if (stat_file(sidecar) && !find_header(sidecar)) destination.stale_sidecars.push_back(sidecar);
  };
  for (const char* ending : {".aux.xml", ".ovr", ".msk", ".enp"}) {
    add_if_stale(destination.data + ending);
  }
  for (const std::string& header : destination.headers()) {
    refuse_header_in_other_case(header);
    if (stat_file(header)) add_if_stale(without_extension(header) + ".sta");
  }
  return destination;
}

}  // namespace cuvis_cuda::impl::envi
