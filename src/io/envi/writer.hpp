#pragma once

#include <list>

#include "io/format.hpp"
#include "os/output_file.hpp"

namespace cuvis_cuda::impl::envi {

// A save of a cube and its companions, each as a header and a data file.
class Writer : public CubeWriter {
 public:
  Writer(const std::string& path, std::span<const ImageToSave> images, StaleCompanions stale,
         WhileWaiting while_waiting);

  void write(size_t image, const LineBlock& block) override;
  void commit() override;

 private:
  // An image's data file, which `files_` owns, and its geometry.
  struct ImageFile {
    const OutputFile* file;
    Geometry geometry;
  };

  WhileWaiting while_waiting_;
  std::list<OutputFile> files_;  // in the order in which commit() renames them
  std::vector<ImageFile> data_;
  std::vector<std::string> warnings_;
};

}  // namespace cuvis_cuda::impl::envi
