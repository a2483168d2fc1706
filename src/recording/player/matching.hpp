#pragma once

#include <string>

#include "base/error.hpp"
#include "recording/recorded_keys.hpp"

// What the files of one channel must have in common, and the description that they share.
namespace cuvis_cuda::impl {

// Runs checks of a file against the first, and gives their refusal the paths of both.
template <class Checks>
auto matching(const std::string& first, const std::string& path, Checks checks) try {
  return checks();
} catch (const Error& error) {
  if (error.kind() != CUVIS_CUDA_ERROR_ARGUMENT) throw;
  const std::string_view cause = error.what();
  fail(error.kind(), "a file does not match {}: {}{}", first,
       cause.starts_with(path) ? "" : path + ": ", cause);
}

void require_same_geometry(const Geometry& image, const Geometry& first);
// For lines, which carry no keys of their own. Throws unless the keys that say what the values mean
// are the same, such as the no-data value and the scale.
void require_same_meaning(const ImageDescription& image, const ImageDescription& first);

// Returns `shared` without the keys and comments in which the image differs.
SharedDescription shared_with(const SharedDescription& shared, const ImageDescription& image);

}  // namespace cuvis_cuda::impl
