#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "io/envi/encoding.hpp"
#include "os/folder.hpp"

namespace cuvis_cuda::impl::envi {

// "<stem>.hdr", in the case in which it exists.
std::optional<std::string> header_at(const std::string& stem);

struct DataFile {
  std::string path;
  FileFacts facts;
  std::optional<std::string> other_header;  // x.raw.hdr, where the search is for x.hdr
  bool is_expected = false;  // has a usual extension, none, or the one that the header names

  // Whether its other header, if it has one, makes the same cube of it.
  bool may_be_read_as(const Encoding& encoding) const;
};

// What a header says of its data file.
struct DataClues {
  std::optional<Encoding> encoding;
  Notes notes;

  bool has_size(uint64_t size) const { return encoding && encoding->file_size() == size; }
};

// Empty for a header that we cannot use, which may still be the header of some file.
DataClues read_clues(const std::string& header_path);

// The files that fit a header best: none, its data, or several that nothing tells apart.
std::vector<DataFile> find_data(const std::string& header_path, const DataClues& clues);

}  // namespace cuvis_cuda::impl::envi
