#include "cube/contents.hpp"

#include <algorithm>
#include <vector>

#include "common/interrupt.hpp"
#include "common/progress.hpp"
#include "common/sha256.hpp"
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

}  // namespace

cuvis_cuda::Description describe_file(const std::string& path) {
  interrupt::throw_if_caught();
  return cuvis_cuda::file_info(path).description;
}

Buffer load_cube(const std::string& path, DeviceAndBackend location, const std::string& axes) {
  ProgressBar bar("Loading");
  // No command uses companion images.
  return Measurement::load(path, location.device,
                           {.backend = location.backend,
                            .progress = progress_callback(bar),
                            .cube_only = true,
                            .axes = axes})
      .image();
}

void save_cube(const Buffer& cube, const std::string& path) {
  ProgressBar bar("Saving");
  const auto measurement = Measurement::create();
  measurement.put("cube", cube);
  measurement.save(path, {.progress = progress_callback(bar)});
}

std::string checksum(const Buffer& buffer) {
  ProgressBar bar("Reading");
  Sha256 sha256;
  std::vector<std::byte> chunk;
  for (uint64_t done = 0; done < buffer.size(); done += kChunkSize) {
    bar.update(done, buffer.size());
    chunk.resize(std::min(kChunkSize, buffer.size() - done));
    cuvis_cuda::download(buffer, chunk.data(), chunk.size(), done);
    sha256.add(chunk);
  }
  return sha256.finish();
}

}  // namespace cli
