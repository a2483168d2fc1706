// Writing 4 GiB takes too long for a test, so these files have a hole in place of most pixels.
#include <doctest/doctest.h>

#include <list>

#include "io/format.hpp"
#include "io/tiff/directory_writer.hpp"
#include "os/input_file.hpp"
#include "os/output_file.hpp"
#include "support/files.hpp"

namespace {

using namespace cuvis_cuda::impl;

// Saves two strips of four bytes, the second of which ends at `end`.
void write_strips_up_to(const std::string& path, uint64_t end) {
  tiff::DirectoryWriter tags;
  tags.set(tiff::kImageWidth, 4);
  tags.set(tiff::kImageLength, 2);
  tags.set(tiff::kBitsPerSample, 8);
  tags.set(tiff::kRowsPerStrip, 1);
  tags.set_numbers(tiff::kStripOffsets, std::vector<uint64_t>{16, end - 4});
  tags.set_numbers(tiff::kStripByteCounts, std::vector<uint64_t>{4, 4});
  tags.set_text(tiff::kImageDescription, "a text that is longer than an offset");
  const auto [header, directory] = tags.format(end);
  std::list<OutputFile> files;
  const OutputFile& file = files.emplace_back(path, end + directory.size());
  for (const auto& [offset, bytes] :
       {std::pair<uint64_t, std::string>(0, header), {16, "near"}, {end - 4, "away" + directory}}) {
    file.write(offset, std::as_bytes(std::span(bytes)));
  }
  OutputFile::publish(files, {});
}

}  // namespace

TEST_CASE("a TIFF file becomes a BigTIFF when its last tag would lie past 4 GiB") {
  const test::TemporaryFolder folder;
  const std::string path = folder / "a.tif";
  for (const auto& [end, version] :
       {std::pair(4 * kGiB - 256, '*'), {4 * kGiB - 96, '+'}, {5 * kGiB, '+'}}) {
    write_strips_up_to(path, end);
    char third_byte = 0;
    InputFile(path).read(2, std::as_writable_bytes(std::span(&third_byte, 1)));
    CHECK(third_byte == version);

    const auto reader = open_cube(path);
    const Selection whole(reader->cube().geometry());
    std::string pixels(8, ' ');
    reader->read(whole)(0, std::as_writable_bytes(std::span(pixels)));
    CHECK(pixels == "nearaway");
    CHECK(reader->cube().description->metadata() ==
          Metadata{{"description", "a text that is longer than an offset"}});
  }
}
