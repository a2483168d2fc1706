#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/envi/encoding.hpp"
#include "os/folder.hpp"

// Finding the data file that belongs to a header. ENVI pairs the two by their names alone.
namespace cuvis_cuda::impl::envi {

// Returns the path of "<stem>.hdr", with its extension in whichever case exists.
std::optional<std::string> find_header(const std::string& stem);

// A candidate for a header's data file.
struct DataFile {
  std::string path;
  FileStatus facts;
  std::optional<std::string> other_header;  // x.raw.hdr, where the search is for x.hdr
  bool is_expected = false;  // has a usual extension, none, or the one that the header names

  // Whether `other_header`, if there is one, describes the same cube as `encoding`.
  bool may_be_read_as(const Encoding& encoding) const;
};

// Lists candidates for a message: "x.raw or x.dat".
std::string list_paths(const std::vector<DataFile>& files);

// What a header says about its data file, by which the candidates are ranked.
struct DataHints {
  std::optional<Encoding> encoding;
  Notes notes;

  bool has_size(uint64_t size) const { return encoding && encoding->file_size() == size; }
};

// Returns empty hints for a damaged or unsupported header. That is no error here, since such a
// header may still belong to some file.
DataHints read_hints(const std::string& header_path);

// Returns the candidates that fit the header best: none, one, or several if they tie.
std::vector<DataFile> find_data(const std::string& header_path, const DataHints& hints);

}  // namespace cuvis_cuda::impl::envi
