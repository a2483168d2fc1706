#include "recording/file_names.hpp"

#include <filesystem>

#include "base/digits.hpp"
#include "os/folder.hpp"
#include "os/system_error.hpp"
#include "recording/line_table.hpp"

namespace cuvis_cuda::impl {

std::string frame_stem(uint64_t number) { return format_text("frame-{:08}", number); }

std::string scan_stem(uint64_t number) {
  return number == 1 ? "scan" : format_text("scan-{}", number);
}

RecordedNumbers numbers_in_folder(const std::string& folder, std::string_view extension) {
  RecordedNumbers found;
  for (const std::string& path : paths_starting_with(folder + "/")) {
    const std::string_view name = file_name(path);
    const std::string_view stem = name.substr(0, name.find('.'));
    if (!extension.empty() && name.substr(stem.size()) != extension) continue;
    const uint32_t number = parse_number<uint32_t>(stem.substr(stem.find('-') + 1)).value_or(1);
    if (stem == frame_stem(number)) found.frames.insert(number);
    if (stem == scan_stem(number)) found.scans.insert(number);
  }
  return found;
}

void forget_scans_without_table(RecordedNumbers& found, const std::string& folder) {
  std::erase_if(found.scans, [&](uint64_t number) {
    return !is_line_table(line_table_path(folder + "/" + scan_stem(number)));
  });
}

std::string absolute_path(const std::string& path) {
  if (path.empty()) fail(CUVIS_CUDA_ERROR_ARGUMENT, "a path is empty");
  std::error_code error;
  std::string absolute = std::filesystem::absolute(path, error);
  if (error) throw system_error(error.value(), format_text("cannot find {}", path));
  while (absolute.size() > 1 && absolute.ends_with('/')) absolute.pop_back();
  return absolute;
}

}  // namespace cuvis_cuda::impl
