#include "io/raw/raw_cube.hpp"

#include <algorithm>

#include "io/raw/gather.hpp"
#include "memory/buffer.hpp"

namespace cuvis_cuda::impl {
namespace {

// Reading over a shorter gap is faster than another system call, and touches no further page.
constexpr uint64_t kLongGap = 4 * kKiB;
constexpr uint64_t kBounceBytes = 64 * kKiB;

// The pieces of a file that make up a window, in the window's order. All have the same length.
class Runs {
 public:
  Runs(const RawCube::Placement& file, const Selection& window)
      : strides_(file.geometry.strides()),
        start_(file.offset + window.crop.y * strides_.line + window.crop.x * strides_.pixel),
        layout_(file.geometry.layout),
        bands_(window.bands),
        lines_(window.crop.height),
        bytes_(window.crop.width * strides_.pixel) {
    if (window.crop.width != file.geometry.width) return;
    long_gap_ = 0;
    if (layout_ == CUVIS_CUDA_LAYOUT_BIL) {
      if (!window.has_all_bands_of(file.geometry)) return;
      layout_ = CUVIS_CUDA_LAYOUT_BIP;
    }
    bytes_ = std::exchange(lines_, 1) * strides_.line;
  }

  uint64_t bytes() const { return bytes_; }
  // Shorter gaps are read over. Those between whole rows are bands that the caller has left out to
  // save reading them.
  uint64_t long_gap() const { return long_gap_; }

  uint64_t offset_of(uint64_t run) const {
    if (layout_ == CUVIS_CUDA_LAYOUT_BIP) return start_ + run * strides_.line;
    const bool is_by_line = layout_ == CUVIS_CUDA_LAYOUT_BIL;
    const uint64_t line = is_by_line ? run / bands_.size() : run % lines_;
    const uint64_t band = bands_[is_by_line ? run % bands_.size() : run / lines_];
    return start_ + line * strides_.line + band * strides_.band;
  }

 private:
  Strides strides_;
  uint64_t start_;
  int32_t layout_;
  std::span<const uint32_t> bands_;
  uint64_t lines_;
  uint64_t bytes_;
  uint64_t long_gap_ = kLongGap;
};

// Fills `chunk` from byte `offset` of the runs. Runs that touch are read with one system call, and
// so are runs that lie close together, by way of a buffer.
void read_runs(const InputFile& file, const Runs& runs, uint64_t offset,
               std::span<std::byte> chunk) {
  std::vector<std::byte> bounce;
  while (!chunk.empty()) {
    const uint64_t first = offset / runs.bytes();
    const uint64_t start = runs.offset_of(first) + offset % runs.bytes();
    const uint64_t head = std::min(runs.bytes() - offset % runs.bytes(), chunk.size());
    uint64_t wanted = head;
    uint64_t span = head;
    for (uint64_t run = first + 1; wanted < chunk.size(); ++run) {
      const uint64_t gap = runs.offset_of(run) - (start + span);  // huge if it lies before
      const uint64_t length = std::min(runs.bytes(), chunk.size() - wanted);
      const bool is_direct = gap == 0 && span == wanted;
      if (!is_direct && (gap >= runs.long_gap() || span + gap + length > kBounceBytes)) break;
      span += gap + length;
      wanted += length;
    }
    if (span == wanted) {
      file.read(start, chunk.first(wanted));
    } else {
      bounce.resize(kBounceBytes);
      file.read(start, std::span(bounce).first(span));
      std::memcpy(chunk.data(), bounce.data(), head);
      for (uint64_t done = head, run = first + 1; done < wanted; done += runs.bytes(), ++run) {
        std::memcpy(&chunk[done], &bounce[runs.offset_of(run) - start],
                    std::min(runs.bytes(), wanted - done));
      }
    }
    offset += wanted;
    chunk = chunk.subspan(wanted);
  }
}

}  // namespace

Geometry RawCube::geometry() const {
  Geometry cube = placement_.geometry;
  if (placement_.is_transposed) std::swap(cube.width, cube.height);
  return cube;
}

Strides RawCube::strides() const {
  Strides cube = placement_.geometry.strides();
  if (placement_.is_transposed) std::swap(cube.line, cube.pixel);
  return cube;
}

ChunkSource RawCube::read(const Selection& window) const {
  return placement_.is_transposed ? read_transposed(window) : read_as_stored(window);
}

ChunkSource RawCube::read_as_stored(const Selection& window) const {
  return [this, runs = Runs(placement_, window)](uint64_t offset, std::span<std::byte> chunk) {
    read_runs(file_, runs, offset, chunk);
    if (placement_.big_endian) swap_bytes(chunk, element_size(placement_.geometry.format));
  };
}

// Any chunk of the result needs elements from all over the window, so that is read whole first.
ChunkSource RawCube::read_transposed(const Selection& window) const {
  Selection turned = window;
  turned.crop = {window.crop.y, window.crop.x, window.crop.height, window.crop.width};
  const Geometry as_stored = turned.geometry_in(placement_.geometry);
  const auto allocate = [&] {
    return allocate_buffer(device_at(CUVIS_CUDA_DEVICE_HOST), as_stored.bytes(),
                           CUVIS_CUDA_IPC_BACKEND_AUTO);
  };
  const auto stored = allocate();
  const ChunkSource source = read_as_stored(turned);
  for_each_chunk(stored->size(), kMiB, [&](uint64_t offset, uint64_t size) {
    source(offset, {pointer_to(stored->start() + offset), size});
  });

  const auto result = allocate();
  const Geometry wanted = window.geometry_in(geometry());
  const Strides steps = as_stored.strides();
  gather(pointer_to(stored->start()), {steps.pixel, steps.line, steps.band}, Selection(wanted),
         wanted, pointer_to(result->start()));
  return [result](uint64_t offset, std::span<std::byte> chunk) {
    std::memcpy(chunk.data(), pointer_to(result->start() + offset), chunk.size());
  };
}

void write_raw_lines(const OutputFile& file, uint64_t offset, const Geometry& cube,
                     const LineBlock& block) {
  const Strides strides = cube.strides();
  const uint64_t start = offset + block.first_line * strides.line;
  const uint64_t size = cube.bytes() / cube.height * block.lines;
  // Of some lines of a BSQ cube, each band has a place of its own.
  const uint64_t run_bytes = block.lines == cube.height ? size : block.lines * strides.line;
  block.fetch(0, size, [&](uint64_t done, std::span<const std::byte> chunk) {
    while (!chunk.empty()) {
      const uint64_t length = std::min(run_bytes - done % run_bytes, chunk.size());
      file.write(start + done / run_bytes * strides.band + done % run_bytes, chunk.first(length));
      done += length;
      chunk = chunk.subspan(length);
    }
  });
}

}  // namespace cuvis_cuda::impl
