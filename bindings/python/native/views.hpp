#pragma once

#include <array>

#include "memory.hpp"

// Zero-copy views of memory for other libraries, through DLPack and the buffer protocol.
namespace cuvis_cuda::python {

// A buffer described as a contiguous array: its shape, strides and element type. A buffer that is
// no image is a 1-D array of bytes.
struct ArrayLayout {
  explicit ArrayLayout(const Buffer& buffer);

  int64_t item_size() const { return bits / 8; }

  int device;
  BufferInfo info;
  int32_t dimensions = 1;
  std::array<int64_t, 4> shape{};     // a batch has a fourth axis
  std::array<int64_t, 4> strides{1};  // in elements
  uint8_t dlpack_code = 1;
  uint8_t bits = 8;
  const char* struct_code = "B";
};

inline ArrayLayout array_layout_of(const Memory& memory) {
  const Memory::Reference buffer = memory.get();
  const auto& known = memory.frame_cache().layout;
  return known ? *known : ArrayLayout(*buffer);
}

// Returns a capsule in the form before DLPack 1.0, whose tensor keeps `owner` alive. `owner` must
// hold no Python object, since it may be destroyed without the GIL.
nb::object legacy_capsule(const void* address, const ArrayLayout& layout,
                          std::shared_ptr<void> owner);

// Returns a capsule that keeps `buffer` alive, in the newest form of DLPack that the consumer
// takes.
nb::object export_as(Memory::Reference buffer, const ArrayLayout& layout,
                     std::optional<std::pair<int32_t, int32_t>> max_version, uint64_t flags);

// Reads the `stream` of a __dlpack__ call. Returns nullopt for -1, by which a consumer names no
// stream and asks for no synchronization.
std::optional<void*> consumers_stream(nb::handle stream);

nb::tuple as_tuple(const Geometry& geometry);

void bind_host_view(nb::class_<Memory>& type);
void bind_dlpack(nb::module_& module, nb::class_<Memory>& type);

}  // namespace cuvis_cuda::python
