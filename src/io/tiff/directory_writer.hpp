#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "io/tiff/tags.hpp"

namespace cuvis_cuda::impl::tiff {

// Collects the tags of a file's only page, and formats them in little-endian order. A tag without
// values is left out.
class DirectoryWriter {
 public:
  // The bytes of a file's start, and of its directory with the tags' values.
  struct Formatted {
    std::string header;
    std::string directory;
  };

  // Each tag gets the smallest type that holds its values.
  void set(Tag tag, uint64_t number) { set_numbers(tag, {&number, 1}); }
  void set_numbers(Tag tag, std::span<const uint64_t> numbers);
  void set_reals(Tag tag, std::span<const double> reals);
  void set_text(Tag tag, const std::string& text);

  // The directory is to lie at `offset`, a multiple of 8 after all else in the file. The file is a
  // BigTIFF if it would otherwise reach 4 GiB.
  Formatted format(uint64_t offset) const;

 private:
  // A tag's values.
  struct Values {
    FieldType type;
    uint64_t count;
    std::string bytes;
  };

  Formatted format(uint64_t offset, uint64_t offset_bytes) const;

  std::map<Tag, Values> tags_;
};

}  // namespace cuvis_cuda::impl::tiff
