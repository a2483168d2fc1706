#pragma once

#include <string>
#include <vector>

#include "geometry/keys/lists.hpp"

// What ImageJ, OME and tifffile say of a file's pages, in the first one's ImageDescription.
namespace cuvis_cuda::impl::tiff {

// A stack of pages as its description has it. What it does not state is 0 or empty.
struct Stack {
  const char* dialect = "";  // empty if the description is free text
  uint64_t planes = 0;
  // The first planes' data may be followed by the others', without pages of their own.
  bool may_lack_pages = false;
  std::vector<uint64_t> page_of_plane;
  std::string axes;             // tifffile's letters, such as YXC
  std::vector<uint64_t> shape;  // tifffile's
  Items band_names;
  std::string wavelengths;  // a list
};

// Throws for a description of more than one cube. `samples` is the number of bands in a page.
Stack parse_stack(std::string_view description, uint64_t samples);

// Returns the slices' labels, from ImageJ's two tags of metadata.
Items parse_imagej_labels(std::string_view bytes, const std::vector<uint64_t>& sizes);

}  // namespace cuvis_cuda::impl::tiff
