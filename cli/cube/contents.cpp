#include "cube/contents.hpp"

#include <algorithm>
#include <vector>

#include "common/interrupt.hpp"
#include "common/progress.hpp"
#include "common/sha256.hpp"
#include "cube/library.hpp"
#include "cuvis_cuda/transfer.hpp"

namespace cli {
namespace {

using cuvis_cuda::Measurement;

constexpr uint64_t kChunkSize = uint64_t{8} << 20;

cuvis_cuda::ProgressCallback progress_callback(ProgressBar& bar) {
  return [&bar](uint64_t done, uint64_t total) {
    bar.update(done, total);
    return true;
  };
}

// Skips companion images, which no command uses.
Buffer load_cube_alone(const std::string& path, int device, cuvis_cuda::LoadOptions options) {
  options.cube_only = true;
  return Measurement::load(path, device, options).image();
}

}  // namespace

void download_in_chunks(const Buffer& buffer, const ChunkObserver& observer) {
  const uint64_t size = buffer.size();
  std::vector<std::byte> chunk;
  for (uint64_t offset = 0; offset < size; offset += kChunkSize) {
    chunk.resize(std::min(kChunkSize, size - offset));
    cuvis_cuda::download(buffer, chunk.data(), chunk.size(), offset);
    observer(chunk);
  }
}

cuvis_cuda::Description describe_file(const std::string& path) {
  interrupt::throw_if_caught();
  return cuvis_cuda::file_info(path).description;
}

Buffer load_without_warnings(const std::string& path, int device,
                             const cuvis_cuda::LoadOptions& part) {
  show_library_warnings(false);
  Buffer cube = load_cube_alone(path, device, part);
  show_library_warnings(true);
  return cube;
}

Buffer load_part(const std::string& path, int device, cuvis_cuda::LoadOptions part) {
  ProgressBar bar("Loading");
  part.progress = progress_callback(bar);
  return load_without_warnings(path, device, part);
}

Buffer load_cube(const std::string& path, DeviceAndBackend location) {
  ProgressBar bar("Loading");
  return load_cube_alone(path, location.device,
                         {.backend = location.backend, .progress = progress_callback(bar)});
}

void save_cube(const Buffer& cube, const std::string& path) {
  ProgressBar bar("Saving");
  const auto measurement = Measurement::create();
  measurement.put("cube", cube);
  measurement.save(path, {.progress = progress_callback(bar)});
}

std::string checksum(const Buffer& buffer, const ChunkObserver& observer) {
  ProgressBar bar("Reading");
  Sha256 sha256;
  uint64_t done = 0;
  download_in_chunks(buffer, [&](auto chunk) {
    bar.update(done, buffer.size());
    done += chunk.size();
    sha256.add(chunk);
    if (observer) observer(chunk);
  });
  return sha256.finish();
}

}  // namespace cli
