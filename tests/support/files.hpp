#pragma once

#include <string>
#include <vector>

namespace test {

// A new, empty folder that goes with its contents at the end of the scope.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::string& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ + "/" + name; }
  // Returns the file's path.
  std::string write(const std::string& name, const std::string& bytes) const;

 private:
  std::string path_;
};

std::string read_file(const std::string& path);
// Sorted.
std::vector<std::string> names_in(const std::string& folder);

// The folder of real ENVI files that CUVIS_CUDA_TEST_DATA names; empty if it is not there.
std::string real_files();

// A program or library of this build, by its path from the build folder: "bin/cuvis-cuda".
std::string built(const std::string& path);

}  // namespace test

#define NEEDS_REAL_FILES() \
  SKIP_UNLESS(!test::real_files().empty(), "CUVIS_CUDA_TEST_DATA names no folder of ENVI files")
