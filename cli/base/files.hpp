#pragma once

#include <cstdio>
#include <filesystem>
#include <string>

namespace cli {

// A file that takes its name only once it is complete. Without commit() the folder stays as it was.
class AtomicFile {
 public:
  explicit AtomicFile(std::string path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  const std::string& path() const { return path_; }
  std::FILE* stream() const { return stream_; }
  void commit();

 private:
  std::string path_;
  std::filesystem::path target_;
  std::filesystem::path draft_;
  std::FILE* stream_ = nullptr;
};

// A new, private folder that goes with its contents at the end of the scope.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace cli
