#include "image/kernel_arguments.hpp"

namespace cuvis_cuda::impl {
namespace {

__device__ uint8_t swapped(uint8_t value) { return value; }
__device__ uint16_t swapped(uint16_t value) { return __byte_perm(value, 0, 0x4401); }
__device__ uint32_t swapped(uint32_t value) { return __byte_perm(value, 0, 0x0123); }
__device__ uint64_t swapped(uint64_t value) {
  return uint64_t{swapped(static_cast<uint32_t>(value))} << 32 |
         swapped(static_cast<uint32_t>(value >> 32));
}

__device__ unsigned part_of_tile(uint64_t left) { return left < kTile ? left : kTile; }

// A block reads a tile along its rows and writes it along its columns, so both sides coalesce.
template <class Element>
__device__ void transpose(Element* __restrict__ target, const Element* __restrict__ source,
                          const Transposition shape) {
  constexpr unsigned kLinesAtOnce = kThreadsPerBlock / kTile;
  constexpr unsigned kSteps = kTile / kLinesAtOnce;
  // The padding puts the elements of a column in different banks.
  constexpr unsigned kPadding = sizeof(Element) < 4 ? 4 / sizeof(Element) : 1;
  __shared__ Element tile[kTile][kTile + kPadding];

  const uint64_t row_tiles = (shape.rows + kTile - 1) / kTile;
  const uint64_t column_tiles = (shape.columns + kTile - 1) / kTile;
  const unsigned along = threadIdx.x % kTile;
  const unsigned across = threadIdx.x / kTile;
  for (uint64_t index = blockIdx.x; index < shape.batches * column_tiles * row_tiles;
       index += gridDim.x) {
    const uint64_t row = index % row_tiles * kTile;
    const uint64_t column = index / row_tiles % column_tiles * kTile;
    const uint64_t batch = index / row_tiles / column_tiles * shape.rows * shape.columns;
    const unsigned rows = part_of_tile(shape.rows - row);
    const unsigned columns = part_of_tile(shape.columns - column);

    // All loads are issued before the first is needed.
    const Element* from = source + batch + (row + across) * shape.columns + column + along;
    Element loaded[kSteps];
#pragma unroll
    for (unsigned step = 0; step < kSteps; ++step) {
      const bool inside = along < columns && across + step * kLinesAtOnce < rows;
      loaded[step] = inside ? from[step * kLinesAtOnce * shape.columns] : Element{};
    }
#pragma unroll
    for (unsigned step = 0; step < kSteps; ++step) {
      tile[across + step * kLinesAtOnce][along] =
          shape.swap_bytes ? swapped(loaded[step]) : loaded[step];
    }
    __syncthreads();

    Element* to = target + batch + (column + across) * shape.rows + row + along;
#pragma unroll
    for (unsigned step = 0; step < kSteps; ++step) {
      const unsigned line = across + step * kLinesAtOnce;
      if (along < rows && line < columns) to[step * kLinesAtOnce * shape.rows] = tile[along][line];
    }
    __syncthreads();
  }
}

template <class Action>
__device__ void for_each_element(uint64_t count, Action action) {
  for (uint64_t index = uint64_t{blockIdx.x} * kThreadsPerBlock + threadIdx.x; index < count;
       index += uint64_t{gridDim.x} * kThreadsPerBlock) {
    action(index);
  }
}

}  // namespace

#define KERNEL extern "C" __global__ __launch_bounds__(kThreadsPerBlock) void

#define TRANSPOSE(bits)                                                         \
  KERNEL transpose_##bits(uint##bits##_t* target, const uint##bits##_t* source, \
                          Transposition shape) {                                \
    transpose(target, source, shape);                                           \
  }
TRANSPOSE(8)
TRANSPOSE(16)
TRANSPOSE(32)
TRANSPOSE(64)

#define SWAP_BYTES(bits)                                                                  \
  KERNEL swap_bytes_##bits(uint##bits##_t* data, uint64_t count) {                        \
    for_each_element(count, [=](uint64_t index) { data[index] = swapped(data[index]); }); \
  }
SWAP_BYTES(16)
SWAP_BYTES(32)
SWAP_BYTES(64)

#define TO_FLOAT(name, Element)                                                                   \
  KERNEL name##_to_float(float* target, const Element* source, uint64_t count) {                  \
    for_each_element(count,                                                                       \
                     [=](uint64_t index) { target[index] = static_cast<float>(source[index]); }); \
  }
TO_FLOAT(int16, int16_t)
TO_FLOAT(int32, int32_t)
TO_FLOAT(float64, double)

}  // namespace cuvis_cuda::impl
