#include "image/rearrange_on_host.hpp"

#include <algorithm>

#include "base/bytes.hpp"
#include "cuvis_cuda/image.h"
#include "memory/workers.hpp"

namespace cuvis_cuda::impl {
namespace {

constexpr uint64_t kElementsAtOnce = 256 * kKiB;

uint8_t swapped(uint8_t value) { return value; }
uint16_t swapped(uint16_t value) { return __builtin_bswap16(value); }
uint32_t swapped(uint32_t value) { return __builtin_bswap32(value); }
uint64_t swapped(uint64_t value) { return __builtin_bswap64(value); }

template <class Action>
void with_element_of(uint64_t size, Action action) {
  if (size == 1) action(uint8_t{});
  if (size == 2) action(uint16_t{});
  if (size == 4) action(uint32_t{});
  if (size == 8) action(uint64_t{});
}

// A strip is a tile wide, so the source lines that it reads stay in the cache until used up.
template <class Element>
void transpose_strip(Element* target, const Element* source, const Transposition& shape,
                     uint64_t first_column) {
  const uint64_t end_column = std::min(first_column + kTile, shape.columns);
  for (uint64_t first_row = 0; first_row < shape.rows; first_row += kTile) {
    const uint64_t end_row = std::min(first_row + kTile, shape.rows);
    for (uint64_t column = first_column; column < end_column; ++column) {
      for (uint64_t row = first_row; row < end_row; ++row) {
        const Element value = source[row * shape.columns + column];
        target[column * shape.rows + row] = shape.swap_bytes ? swapped(value) : value;
      }
    }
  }
}

template <class Element>
void convert(std::byte* target, const std::byte* source, uint64_t count) {
  for_each_chunk(count, kElementsAtOnce, [&](uint64_t first, uint64_t length) {
    const auto* from = reinterpret_cast<const Element*>(source) + first;
    std::transform(from, from + length, reinterpret_cast<float*>(target) + first,
                   [](Element value) { return static_cast<float>(value); });
  });
}

}  // namespace

void transpose_on_host(std::byte* target, const std::byte* source, const Transposition& shape,
                       uint64_t element_size) {
  const uint64_t strips = divide_up(shape.columns, kTile);
  const uint64_t at_once = divide_up(kElementsAtOnce, shape.rows * kTile);
  with_element_of(element_size, [&]<class Element>(Element) {
    for_each_chunk(shape.batches * strips, at_once, [&](uint64_t first, uint64_t count) {
      const Transposition local = shape;  // which no store to the target can change
      for (uint64_t strip = first; strip < first + count; ++strip) {
        const uint64_t batch = strip / strips * local.rows * local.columns;
        transpose_strip(reinterpret_cast<Element*>(target) + batch,
                        reinterpret_cast<const Element*>(source) + batch, local,
                        strip % strips * kTile);
      }
    });
  });
}

void swap_bytes_on_host(std::byte* data, uint64_t count, uint64_t element_size) {
  with_element_of(element_size, [&]<class Element>(Element) {
    for_each_chunk(count, kElementsAtOnce, [&](uint64_t first, uint64_t length) {
      auto* elements = reinterpret_cast<Element*>(data) + first;
      std::transform(elements, elements + length, elements,
                     [](Element value) { return swapped(value); });
    });
  });
}

void convert_to_float_on_host(std::byte* target, const std::byte* source, uint64_t count,
                              int32_t format) {
  if (format == CUVIS_CUDA_FORMAT_INT16) convert<int16_t>(target, source, count);
  if (format == CUVIS_CUDA_FORMAT_INT32) convert<int32_t>(target, source, count);
  if (format == CUVIS_CUDA_FORMAT_FLOAT64) convert<double>(target, source, count);
}

}  // namespace cuvis_cuda::impl
