#include "io/envi/pairing.hpp"

#include <algorithm>
#include <tuple>

#include "base/error.hpp"
#include "io/envi/file_names.hpp"

namespace cuvis_cuda::impl::envi {
namespace {

// The data of "<stem>.hdr" is the stem itself, or the stem with one extension.
class Search {
 public:
  Search(std::string stem, const DataClues& clues) : stem_(std::move(stem)), clues_(clues) {}

  void consider(std::string_view extension) {
    std::string path = stem_ + std::string(extension);
    if (!extension.empty() && extension != extension_of(path)) return;
    const auto facts = examine_file(path);
    if (!facts || is_never_data(path)) return;
    auto other_header = extension.empty() ? std::nullopt : header_at(path);
    const bool is_expected =
        extension.empty() || extension == clues_.notes.data_extension || names_usual_data(path);
    keep_if_best({std::move(path), *facts, std::move(other_header), is_expected});
  }

  // Whether no file of an unusual extension could do as well.
  bool is_settled() const {
    return best_.size() == 1 && rank(best_.front()) == Rank{true, true, true};
  }

  std::vector<DataFile>& best() { return best_; }

 private:
  using Rank = std::tuple<bool, bool, bool>;

  Rank rank(const DataFile& file) const {
    return {!file.other_header, clues_.has_size(file.facts.size), file.is_expected};
  }

  void keep_if_best(DataFile file) {
    if (!best_.empty() && rank(file) < rank(best_.front())) return;
    if (!best_.empty() && rank(file) > rank(best_.front())) best_.clear();
    // A link, or a file system that ignores case, gives one file several names.
    if (std::ranges::find(best_, file.facts, &DataFile::facts) != best_.end()) return;
    best_.push_back(std::move(file));
  }

  std::string stem_;
  const DataClues& clues_;
  std::vector<DataFile> best_;
};

}  // namespace

std::optional<std::string> header_at(const std::string& stem) {
  for (const char* extension : kHeaderExtensions) {
    if (examine_file(stem + extension)) return stem + extension;
  }
  return std::nullopt;
}

bool DataFile::may_be_read_as(const Encoding& encoding) const {
  if (!other_header) return true;
  const auto other = read_clues(*other_header).encoding;
  return other && other->reads_like(encoding);
}

DataClues read_clues(const std::string& header_path) {
  try {
    const Header header = read_header(header_path);
    return {read_encoding(header), header.notes};
  } catch (const Error& error) {
    const ErrorKind kind = error.kind();
    if (kind == CUVIS_CUDA_ERROR_SYSTEM || kind == CUVIS_CUDA_ERROR_OUT_OF_MEMORY) throw;
    return {};
  }
}

std::vector<DataFile> find_data(const std::string& header_path, const DataClues& clues) {
  const std::string stem = without_extension(header_path);
  if (!clues.notes.data_extension.empty() || names_usual_data(stem)) {
    Search named(stem, clues);
    const bool is_stem = clues.notes.data_extension.empty() || clues.notes.data_extension == "none";
    named.consider(is_stem ? "" : clues.notes.data_extension);
    if (!named.best().empty()) return std::move(named.best());
  }

  // Trying the usual names costs the same in a folder of any size.
  Search usual(stem, clues);
  usual.consider("");
  for (const auto extension : kUsualExtensions) usual.consider(extension);
  if (usual.is_settled()) return std::move(usual.best());

  Search listed(stem, clues);
  for (const std::string& path : paths_starting_with(stem)) {
    listed.consider(std::string_view(path).substr(stem.size()));
  }
  return std::move(listed.best());
}

}  // namespace cuvis_cuda::impl::envi
