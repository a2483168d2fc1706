#include "support/files.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace test {

namespace fs = std::filesystem;

TemporaryFolder::TemporaryFolder() : path_(fs::temp_directory_path() / "cuvis_cuda_test.XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot create " + path_);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string TemporaryFolder::write(const std::string& name, const std::string& bytes) const {
  std::string file_path = *this / name;
  if (!(std::ofstream(file_path, std::ios::binary) << bytes << std::flush)) {
    throw std::runtime_error("cannot write " + file_path);
  }
  return file_path;
}

std::string read_file(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path);
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return std::move(bytes).str();
}

std::vector<std::string> names_in(const std::string& folder) {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(folder)) names.push_back(entry.path().filename());
  std::ranges::sort(names);
  return names;
}

std::string real_files() {
  const char* named = std::getenv("CUVIS_CUDA_TEST_DATA");
  const fs::path folder = named != nullptr ? named : DEFAULT_TEST_DATA;
  return fs::exists(folder / "expected.tsv") ? fs::canonical(folder) : "";
}

std::string built(const std::string& path) {
  return fs::canonical("/proc/self/exe").parent_path().parent_path() / path;
}

}  // namespace test
