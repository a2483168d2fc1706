#include "io/envi/pairing.hpp"

#include <algorithm>
#include <tuple>

#include "base/error.hpp"
#include "io/envi/file_names.hpp"

namespace cuvis_cuda::impl::envi {
namespace {

// Ranks the candidates for the data file of "<stem>.hdr", and keeps the best. A candidate is the
// stem itself, or the stem with one extension.
class DataFileSearch {
 public:
  DataFileSearch(std::string stem, const DataHints& hints)
      : stem_(std::move(stem)), hints_(hints) {}

  void consider(std::string_view extension) {
    std::string path = stem_ + std::string(extension);
    if (!extension.empty() && extension != extension_of(path)) return;
    const auto facts = stat_file(path);
    if (!facts || is_never_data(path)) return;
    auto other_header = extension.empty() ? std::nullopt : find_header(path);
    const bool is_expected =
        extension.empty() || extension == hints_.notes.data_extension || has_data_extension(path);
    keep_if_best({std::move(path), *facts, std::move(other_header), is_expected});
  }

  // Whether exactly one candidate has the top rank, so that no file with an unusual extension could
  // tie with it.
  bool is_conclusive() const {
    return best_.size() == 1 && rank(best_.front()) == Rank{true, true, true};
  }

  std::vector<DataFile>& best() { return best_; }

 private:
  // In falling order of weight: no header of its own, the described size, an expected extension.
  using Rank = std::tuple<bool, bool, bool>;

  Rank rank(const DataFile& file) const {
    return {!file.other_header, hints_.has_size(file.facts.size), file.is_expected};
  }

  void keep_if_best(DataFile file) {
    if (!best_.empty() && rank(file) < rank(best_.front())) return;
    if (!best_.empty() && rank(file) > rank(best_.front())) best_.clear();
    // A link, or a file system that ignores case, gives one file several names.
    if (std::ranges::find(best_, file.facts, &DataFile::facts) != best_.end()) return;
    best_.push_back(std::move(file));
  }

  std::string stem_;
  const DataHints& hints_;
  std::vector<DataFile> best_;
};

}  // namespace

std::optional<std::string> find_header(const std::string& stem) {
  for (const char* extension : kHeaderExtensions) {
    if (stat_file(stem + extension)) return stem + extension;
  }
  return std::nullopt;
}

bool DataFile::may_be_read_as(const Encoding& encoding) const {
  if (!other_header) return true;
  const auto other = read_hints(*other_header).encoding;
  return other && other->reads_like(encoding);
}

std::string list_paths(const std::vector<DataFile>& files) {
  std::string list;
  for (const DataFile& file : files) list += (list.empty() ? "" : " or ") + file.path;
  return list;
}

DataHints read_hints(const std::string& header_path) {
  try {
    const Header header = read_header(header_path);
    return {read_encoding(header), header.notes};
  } catch (const Error& error) {
    const ErrorKind kind = error.kind();
    if (kind == CUVIS_CUDA_ERROR_SYSTEM || kind == CUVIS_CUDA_ERROR_OUT_OF_MEMORY) throw;
    return {};
  }
}

std::vector<DataFile> find_data(const std::string& header_path, const DataHints& hints) {
  const std::string stem = without_extension(header_path);
  if (!hints.notes.data_extension.empty() || has_data_extension(stem)) {
    DataFileSearch named(stem, hints);
    const bool is_stem = hints.notes.data_extension.empty() || hints.notes.data_extension == "none";
    named.consider(is_stem ? "" : hints.notes.data_extension);
    if (!named.best().empty()) return std::move(named.best());
  }

  // The usual names are tried first, since listing a large folder is slow.
  DataFileSearch usual(stem, hints);
  usual.consider("");
  for (const auto extension : kDataExtensions) usual.consider(extension);
  if (usual.is_conclusive()) return std::move(usual.best());

  DataFileSearch listed(stem, hints);
  for (const std::string& path : paths_starting_with(stem)) {
    listed.consider(std::string_view(path).substr(stem.size()));
  }
  return std::move(listed.best());
}

}  // namespace cuvis_cuda::impl::envi
