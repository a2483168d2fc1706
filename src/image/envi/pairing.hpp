#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "os/folder.hpp"

namespace cuvis_cuda::impl::envi {

// "<stem>.hdr", in the case in which it exists.
std::optional<std::string> header_at(const std::string& stem);

struct DataFile {
  std::string path;
  FileFacts facts;
  bool has_another_header = false;  // x.raw has x.raw.hdr, and the search is for x.hdr
};

// What a header says of its data file.
struct DataClues {
  std::optional<uint64_t> size;
  std::string noted_extension;
};

// The files that fit a header best: none, its data, or several that nothing tells apart.
std::vector<DataFile> find_data(const std::string& header_path, const DataClues& clues);

}  // namespace cuvis_cuda::impl::envi
