#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.hpp"
#include "geometry/keys/values.hpp"
#include "io/envi/comments.hpp"

namespace cuvis_cuda::impl::envi {

constexpr uint64_t kMaxHeaderBytes = 16 * kMiB;

struct Entry {
  std::string key;    // as normal_key() and then canonical_key() give it
  std::string value;  // trimmed, with its braces
  uint64_t line = 0;
};

// The text of a header, taken apart but not yet understood.
struct Header {
  std::string path;
  std::vector<Entry> entries;  // in the file's order, repeats included
  std::vector<Entry> strays;   // the first few lines that have no "=", each as a key
  std::string comments;        // the user's, without their signs, each ended by LF
  Notes notes;
  std::vector<std::string> warnings;

  // "x.hdr, line 3"
  std::string place(const Entry& entry) const;
};

// Takes time in proportion to the length.
Header parse_header(std::string contents, const std::string& path);
Header read_header(const std::string& path);

}  // namespace cuvis_cuda::impl::envi
