#pragma once

#include <cstdint>
#include <set>
#include <string>

// The names of the files in a recording's folder.
namespace cuvis_cuda::impl {

// A file's name without its extension: "frame-00000001"; and "scan", "scan-2" and so on.
std::string frame_stem(uint64_t number);
std::string scan_stem(uint64_t number);

// The numbers of the frames and scans that a folder has files of.
struct RecordedNumbers {
  std::set<uint64_t> frames;
  std::set<uint64_t> scans;

  bool is_empty() const { return frames.empty() && scans.empty(); }
};
// Only files whose names end in `extension` count, which may be empty.
RecordedNumbers numbers_in_folder(const std::string& folder, std::string_view extension);
// Users call their own cubes "scan" too. Only a line table shows that a recorder wrote one.
void forget_scans_without_table(RecordedNumbers& found, const std::string& folder);

// A recorder or a player outlives a change of the current folder, so it keeps absolute paths.
std::string absolute_path(const std::string& path);

}  // namespace cuvis_cuda::impl
