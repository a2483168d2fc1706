#include "image/envi/pairing.hpp"

#include <algorithm>
#include <tuple>

#include "image/envi/file_names.hpp"

namespace cuvis_cuda::impl::envi {
namespace {

// The data of "<stem>.hdr" is the stem itself, or the stem with one extension.
class Search {
 public:
  Search(std::string stem, std::optional<uint64_t> size) : stem_(std::move(stem)), size_(size) {}

  void consider(std::string_view extension) {
    std::string path = stem_ + std::string(extension);
    if (!extension.empty() && extension != extension_of(path)) return;
    const auto facts = examine_file(path);
    if (!facts || is_never_data(path)) return;
    const bool has_another_header = !extension.empty() && header_at(path);
    keep_if_best({std::move(path), *facts, has_another_header});
  }

  // Whether no file of an unusual extension could do as well.
  bool is_settled() const {
    return best_.size() == 1 && rank(best_.front()) == Rank{true, true, true};
  }

  std::vector<DataFile>& best() { return best_; }

 private:
  using Rank = std::tuple<bool, bool, bool>;

  Rank rank(const DataFile& file) const {
    return {!file.has_another_header, file.facts.size == size_,
            file.path == stem_ || names_usual_data(file.path)};
  }

  void keep_if_best(DataFile file) {
    if (!best_.empty() && rank(file) < rank(best_.front())) return;
    if (!best_.empty() && rank(file) > rank(best_.front())) best_.clear();
    // A link, or a file system that ignores case, gives one file several names.
    if (std::ranges::find(best_, file.facts, &DataFile::facts) != best_.end()) return;
    best_.push_back(std::move(file));
  }

  std::string stem_;
  std::optional<uint64_t> size_;
  std::vector<DataFile> best_;
};

}  // namespace

std::optional<std::string> header_at(const std::string& stem) {
  for (const char* extension : {".hdr", ".HDR", ".Hdr"}) {
    if (examine_file(stem + extension)) return stem + extension;
  }
  return std::nullopt;
}

std::vector<DataFile> find_data(const std::string& header_path, const DataClues& clues) {
  const std::string stem = without_extension(header_path);
  if (!clues.noted_extension.empty() || names_usual_data(stem)) {
    Search named(stem, clues.size);
    const bool is_stem = clues.noted_extension.empty() || clues.noted_extension == "none";
    named.consider(is_stem ? "" : clues.noted_extension);
    if (!named.best().empty()) return std::move(named.best());
  }

  // Trying the usual names costs the same in a folder of any size.
  Search usual(stem, clues.size);
  usual.consider("");
  for (const auto extension : kUsualExtensions) usual.consider(extension);
  if (usual.is_settled()) return std::move(usual.best());

  Search listed(stem, clues.size);
  for (const std::string& path : paths_starting_with(stem)) {
    listed.consider(std::string_view(path).substr(stem.size()));
  }
  return std::move(listed.best());
}

}  // namespace cuvis_cuda::impl::envi
