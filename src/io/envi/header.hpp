#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/bytes.hpp"
#include "geometry/keys/values.hpp"
#include "io/envi/comments.hpp"

namespace cuvis_cuda::impl::envi {

constexpr uint64_t kMaxHeaderBytes = 16 * kMiB;

// One `key = value` of a header, and the number of the line on which it starts.
struct Entry {
  std::string key;    // as normal_key() and then canonical_key() give it
  std::string value;  // trimmed, with its braces
  uint64_t line = 0;
};

// A header split into entries and comments. The values are still text.
struct Header {
  std::string path;
  std::vector<Entry> entries;      // in the file's order, repeats included
  std::vector<Entry> stray_lines;  // the first few lines that have no "=", each as a key
  std::string comments;            // the user's, without ";" or "#", each ended by LF
  Notes notes;
  std::vector<std::string> warnings;

  // Names an entry's location for a message: "x.hdr, line 3".
  std::string place(const Entry& entry) const;
};

// Runs in linear time for any input.
Header parse_header(std::string contents, const std::string& path);
Header read_header(const std::string& path);

}  // namespace cuvis_cuda::impl::envi
