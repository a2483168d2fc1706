#include "image/envi/destination.hpp"

#include "base/error.hpp"
#include "image/envi/encoding.hpp"
#include "image/envi/file_names.hpp"
#include "image/envi/header.hpp"
#include "image/envi/pairing.hpp"

namespace cuvis_cuda::impl::envi {
namespace {

// A header that is already there, and the files that it may describe.
struct FormerCube {
  DataClues clues;
  std::vector<DataFile> data;

  explicit FormerCube(const std::string& header_path) {
    try {
      const Header header = read_header(header_path);
      clues = {read_encoding(header).file_size(), header.noted_extension};
    } catch (const Error& error) {
      // A header that we cannot use may still be the header of some file.
      const ErrorKind kind = error.kind();
      if (kind == CUVIS_CUDA_ERROR_SYSTEM || kind == CUVIS_CUDA_ERROR_OUT_OF_MEMORY) throw;
    }
    data = find_data(header_path, clues);
  }

  bool describes(const std::string& path) const {
    return data.size() == 1 && examine_file(path) == data.front().facts;
  }
};

std::string data_for_header(const std::string& header_path) {
  if (examine_file(header_path)) {
    const FormerCube former(header_path);
    if (former.data.size() == 1) {
      const DataFile& file = former.data.front();
      // A file that shares no more than the name is not ours to overwrite.
      const bool is_data = names_usual_data(file.path) || file.facts.size == former.clues.size;
      if (is_data && !file.has_another_header) return file.path;
    }
  }
  const std::string stem = without_extension(header_path);
  return names_usual_data(stem) ? stem : stem + ".raw";
}

// It wins over any other header of the data, so it is replaced, or the save cannot be loaded.
std::optional<std::string> former_own_header(const std::string& data) {
  auto header = header_at(data);
  if (!header) return std::nullopt;
  const FormerCube former(*header);
  for (const DataFile& file : former.data) {
    if (file.has_another_header || examine_file(data) == file.facts) continue;
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "the header of {} would be {}, which belongs to {}; choose another name", data, *header,
         file.path);
  }
  return header;
}

}  // namespace

Destination choose_destination(const std::string& path) {
  if (file_name(path).empty()) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "the path \"{}\" has no file name; end it in .hdr", path);
  }
  if (!names_header(path) && is_never_data(path)) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "{} cannot be saved: ENVI data is never a {} file; end the name in .hdr or .raw", path,
         extension_of(path));
  }
  Destination destination{.data = names_header(path) ? data_for_header(path) : path};
  auto& [data, own_header, shared_header] = destination;
  const std::string stem = without_extension(data);

  if (names_header(path)) (without_extension(path) == data ? own_header : shared_header) = path;
  if (!own_header) own_header = former_own_header(data);
  if (shared_header) return destination;

  const auto former_shared = stem == data ? std::nullopt : header_at(stem);
  if (former_shared) {
    const FormerCube former(*former_shared);
    const bool lost_its_data = former.data.empty() && former.clues.size;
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

}  // namespace cuvis_cuda::impl::envi
