#pragma once

#include <string>
#include <vector>

#include "io/envi/destination.hpp"

namespace cuvis_cuda::impl::envi {

// All the files that one save writes or removes.
struct SavePlan {
  Destination cube;
  std::vector<Destination> companions;  // in the order of their keys
  // The replaced cube's companions whose keys the new cube lacks.
  std::vector<Destination> stale_companions;

  std::vector<std::string> paths() const;
};

// Throws rather than overwrite or remove a file of another cube.
SavePlan plan_save(const std::string& path, const std::vector<std::string>& companion_keys);

}  // namespace cuvis_cuda::impl::envi
