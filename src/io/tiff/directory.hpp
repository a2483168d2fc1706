#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.hpp"
#include "io/tiff/tags.hpp"
#include "os/input_file.hpp"

// Reading a TIFF file's directories (IFDs), each of which holds the tags of one page. libtiff takes
// longer to list a page for each band than a GPU takes to receive the cube.
namespace cuvis_cuda::impl::tiff {

constexpr uint64_t kMaxTagBytes = 16 * kMiB;

class DirectoryChain;

// The tags of one page. Their values are read on demand, through the chain. A tag that is absent
// has no values.
class Directory {
 public:
  uint64_t offset() const { return offset_; }

  uint64_t count(Tag tag) const;
  // The first value, which must be a whole number.
  uint64_t number(Tag tag, uint64_t if_absent) const;
  // Appends the first `most` values, or all if there are fewer.
  void append_numbers(Tag tag, uint64_t most, std::vector<uint64_t>& to) const;
  std::vector<uint64_t> numbers(Tag tag, uint64_t most) const;
  std::vector<double> reals(Tag tag) const;
  std::string bytes(Tag tag) const;
  // As bytes(), up to the first NUL.
  std::string text(Tag tag) const;

 private:
  friend class DirectoryChain;

  // One tag, with its values if they fit, or else their offset.
  struct Field {
    uint16_t tag;
    uint16_t type;
    uint64_t value_bytes;
    uint64_t count;
    std::array<char, 8> values_or_offset;
  };

  const Field* find(Tag tag) const;
  void require_whole_numbers(const Field& field) const;
  // Valid until the chain's next read.
  std::string_view values_of(const Field& field, uint64_t count) const;
  std::string_view all_values_of(const Field& field) const;

  DirectoryChain* chain_ = nullptr;
  uint64_t offset_ = 0;
  std::vector<Field> fields_;
};

// Walks through a file's directories.
class DirectoryChain : Immovable {
 public:
  explicit DirectoryChain(const InputFile& file);

  const InputFile& file() const { return file_; }
  bool is_big_endian() const { return is_big_endian_; }
  // 8 in a BigTIFF, else 4.
  uint64_t offset_bytes() const { return offset_bytes_; }

  std::optional<Directory> next();

 private:
  friend class Directory;

  std::string_view read(uint64_t offset, uint64_t size);
  uint64_t number_in(std::string_view bytes) const;

  const InputFile& file_;
  bool is_big_endian_ = false;
  uint64_t offset_bytes_ = 4;
  uint64_t next_ = 0;
  uint64_t visited_ = 0;
  uint64_t visited_bytes_ = 0;
  uint64_t milestone_ = 0;  // an earlier directory, to which a loop would return
  std::string buffer_;
  uint64_t buffer_offset_ = 0;
};

// Throws unless the file has those bytes. `what` names them in the message.
void require_within(const InputFile& file, uint64_t offset, uint64_t size, std::string_view what);

}  // namespace cuvis_cuda::impl::tiff
