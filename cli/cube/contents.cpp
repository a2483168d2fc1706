#include "cube/contents.hpp"

#include <algorithm>
#include <vector>

#include "base/interrupt.hpp"
#include "base/progress.hpp"
#include "base/sha256.hpp"
#include "cube/library.hpp"
#include "cuvis_cuda/transfer.hpp"

namespace cli {
namespace {

using cuvis_cuda::Measurement;

constexpr uint64_t kPieceSize = uint64_t{8} << 20;

cuvis_cuda::ProgressCallback shown_on(ProgressBar& bar) {
  return [&bar](uint64_t done, uint64_t total) {
    bar.update(done, total);
    return true;
  };
}

// The program works on cubes, so it reads none of their companion images.
Buffer load_cube_alone(const std::string& path, int device, cuvis_cuda::LoadOptions options) {
  options.cube_only = true;
  return Measurement::load(path, device, options).image();
}

}  // namespace

void read_in_pieces(const Buffer& buffer, const PieceObserver& observer) {
  const uint64_t size = buffer.size();
  std::vector<std::byte> piece;
  for (uint64_t offset = 0; offset < size; offset += kPieceSize) {
    piece.resize(std::min(kPieceSize, size - offset));
    cuvis_cuda::download(buffer, piece.data(), piece.size(), offset);
    observer(piece);
  }
}

cuvis_cuda::Description describe_file(const std::string& path) {
  interrupt::throw_if_caught();
  return cuvis_cuda::file_info(path).description;
}

Buffer load_quietly(const std::string& path, int device, const cuvis_cuda::LoadOptions& part) {
  show_library_warnings(false);
  Buffer cube = load_cube_alone(path, device, part);
  show_library_warnings(true);
  return cube;
}

Buffer load_part(const std::string& path, int device, cuvis_cuda::LoadOptions part) {
  ProgressBar bar("Loading");
  part.progress = shown_on(bar);
  return load_quietly(path, device, part);
}

Buffer load_cube(const std::string& path, Placement placement) {
  ProgressBar bar("Loading");
  return load_cube_alone(path, placement.device,
                         {.backend = placement.backend, .progress = shown_on(bar)});
}

void save_cube(const Buffer& cube, const std::string& path) {
  ProgressBar bar("Saving");
  const auto measurement = Measurement::create();
  measurement.put("cube", cube);
  measurement.save(path, {.progress = shown_on(bar)});
}

std::string checksum(const Buffer& buffer, const PieceObserver& observer) {
  ProgressBar bar("Reading");
  Sha256 sha256;
  uint64_t done = 0;
  read_in_pieces(buffer, [&](auto piece) {
    bar.update(done, buffer.size());
    done += piece.size();
    sha256.add(piece);
    if (observer) observer(piece);
  });
  return sha256.digest();
}

}  // namespace cli
