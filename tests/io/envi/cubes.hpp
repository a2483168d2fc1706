#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "support/buffers.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"

namespace test {

using Keys = std::vector<std::pair<std::string, std::string>>;
using Files = std::map<std::string, std::string>;

// An image, as plain values.
struct Cube {
  uint64_t width = 0;
  uint64_t height = 0;
  uint64_t channels = 0;
  int32_t format = CUVIS_CUDA_FORMAT_UINT16;
  int32_t layout = CUVIS_CUDA_LAYOUT_BIP;
  std::vector<double> wavelengths;
  Keys keys;
  std::string bytes;

  bool operator==(const Cube&) const = default;
};
std::ostream& operator<<(std::ostream& stream, const Cube& cube);

struct ElementType {
  int envi_code;
  int32_t format;
  uint64_t size;
  std::string name;
};
const std::vector<ElementType>& element_types();
const ElementType& element_type(int32_t format);

// A cube that needs no kernel, and its header, to which a case adds lines.
Cube small_cube(uint64_t seed = 1);
std::string small_header();

// The bytes of a pixel-interleaved cube in another layout and byte order, one element at a time.
std::string rearranged(const Cube& cube, int32_t layout, bool big_endian = false);

// Each fails the running case if the library refuses.
Mesu load_measurement(const std::string& path);
Cube load(const std::string& path);
// Writes x.hdr, and the small cube's data as x.raw.
Cube load_with_header(const std::string& header);

CUVIS_STATUS try_load(const std::string& path, const cuvis_cuda_load_options_t* options = nullptr);
CUVIS_STATUS try_load_with_header(const std::string& header);
CUVIS_STATUS save(const Cube& cube, const std::string& path,
                  const cuvis_cuda_save_options_t* options = nullptr);

Files files_in(const std::string& folder);
void write_files(const TemporaryFolder& folder, const Files& files);

std::string replaced(std::string original, const std::string& from, const std::string& to);
std::string repeated(const std::string& piece, uint64_t times);

// Empty if the text holds the words.
std::string lacking(const std::string& text, const std::string& words);

// Collects the library's warnings while it lives.
class Warnings {
 public:
  Warnings();
  Warnings(const Warnings&) = delete;
  Warnings& operator=(const Warnings&) = delete;
  ~Warnings();

  // Those since the last call, a line each.
  std::string take() { return std::exchange(lines_, {}); }

 private:
  std::string lines_;
};

}  // namespace test

#define CHECK_HOLDS(text, words) CHECK_EQ(test::lacking(text, words), "")
