#include "io/envi/destination.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "io/envi/file_names.hpp"
#include "io/envi/pairing.hpp"

namespace cuvis_cuda::impl::envi {
namespace {

// A header that is already there, and the files that it may describe.
struct FormerCube {
  DataClues clues;
  std::vector<DataFile> data;

  explicit FormerCube(const std::string& header_path)
      : clues(read_clues(header_path)), data(find_data(header_path, clues)) {}

  bool describes(const std::string& path) const {
    return data.size() == 1 && examine_file(path) == data.front().facts;
  }

  // A file that shares no more than the name is not part of the cube.
  bool may_include(const DataFile& file) const {
    const auto& encoding = clues.encoding;
    if (file.other_header) return false;
    return names_usual_data(file.path) || (encoding && file.facts.size >= encoding->file_size());
  }
};

// Only the path of the header was given, so no file is overwritten but that header's own data.
std::string data_for_header(const std::string& header_path) {
  const std::string stem = without_extension(header_path);
  std::string usual = names_usual_data(stem) ? stem : stem + ".raw";
  if (examine_file(header_path)) {
    const FormerCube former(header_path);
    std::vector<DataFile> files = former.data;
    std::erase_if(files, [&](const DataFile& file) { return !former.may_include(file); });
    if (files.size() == 1 && (files[0].is_expected || former.clues.has_size(files[0].facts.size))) {
      return files[0].path;
    }
    if (!files.empty()) {
      std::string names;
      for (const auto& file : files)
        names += format_text("{}{}", names.empty() ? "" : " or ", file.path);
      fail(CUVIS_CUDA_ERROR_ARGUMENT,
           "the data of {} could be {}; name the data file to replace it, or choose another name",
           header_path, names);
    }
    const auto& encoding = former.clues.encoding;
    if (former.describes(usual) && encoding && former.data[0].may_be_read_as(*encoding))
      return usual;
  }
  if (examine_file(usual)) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "saving {} would overwrite {}, which is not its data; name {} to replace it, or choose "
         "another name",
         header_path, usual, file_name(usual));
  }
  return usual;
}

// x.HDR would stay beside x.hdr, and describe data that is gone.
void refuse_header_in_other_case(const std::string& header) {
  const std::string stem = without_extension(header);
  for (const char* extension : kHeaderExtensions) {
    const std::string other = stem + extension;
    const auto facts = examine_file(other);
    if (other == header || !facts) continue;
    if (facts == examine_file(header)) {
      // A file system that ignores case lists one name, where a link makes two.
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

// It wins over any other header of the data, so it is replaced, or the save cannot be loaded.
std::optional<std::string> former_own_header(const std::string& data) {
  auto header = header_at(data);
  if (!header) return std::nullopt;
  const FormerCube former(*header);
  for (const DataFile& file : former.data) {
    if (file.other_header || examine_file(data) == file.facts) continue;
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "the header of {} would be {}, which belongs to {}; choose another name", data, *header,
         file.path);
  }
  return header;
}

Destination choose_data_and_headers(const std::string& path) {
  if (names_header(path)) refuse_header_in_other_case(path);
  Destination destination{.data = names_header(path) ? data_for_header(path) : path};
  auto& [data, own_header, shared_header, stale_sidecars] = destination;
  const std::string stem = without_extension(data);

  if (names_header(path)) (without_extension(path) == data ? own_header : shared_header) = path;
  if (!own_header) own_header = former_own_header(data);
  if (shared_header) return destination;

  const auto former_shared = stem == data ? std::nullopt : header_at(stem);
  if (former_shared) {
    const FormerCube former(*former_shared);
    const bool lost_its_data = former.data.empty() && former.clues.encoding;
    if (former.describes(data) || lost_its_data) shared_header = former_shared;
  }
  if (own_header || shared_header) return destination;

  // The end of a name such as "scan.2024" is no extension, and must stay in the header's name.
  if (names_usual_data(data) && !former_shared) {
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
  if (!names_header(path) && is_never_data(path)) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "{} cannot be saved: ENVI data is never a {} file; end the name in .hdr or .raw", path,
         extension_of(path));
  }
  Destination destination = choose_data_and_headers(path);

  const auto add_if_stale = [&](const std::string& sidecar) {
    if (examine_file(sidecar) && !header_at(sidecar)) destination.stale_sidecars.push_back(sidecar);
  };
  for (const char* ending : {".aux.xml", ".ovr", ".msk", ".enp"}) {
    add_if_stale(destination.data + ending);
  }
  for (const std::string& header : destination.headers()) {
    refuse_header_in_other_case(header);
    if (examine_file(header)) add_if_stale(without_extension(header) + ".sta");
  }
  return destination;
}

}  // namespace cuvis_cuda::impl::envi
