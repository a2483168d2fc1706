#pragma once

#include <array>

#include "memory.hpp"

// Showing memory to other libraries without a copy.
namespace cuvis_cuda::python {

// A buffer as an array without gaps. One that is no image is a row of bytes.
struct Elements {
  explicit Elements(const Buffer& buffer);

  int64_t item_size() const { return bits / 8; }

  int device;
  BufferInfo info;
  int32_t dimensions = 1;
  std::array<int64_t, 3> shape{};
  std::array<int64_t, 3> strides{1};  // in elements
  uint8_t dlpack_code = 1;
  uint8_t bits = 8;
  const char* struct_code = "B";
};

inline Elements elements_of(const Memory& memory) {
  const Memory::Reference buffer = memory.get();
  const auto& known = memory.frame_cache().elements;
  return known ? *known : Elements(*buffer);
}

// A DLPack capsule whose tensor keeps `owner`, which holds nothing of Python's.
nb::object legacy_capsule(const void* address, const Elements& elements,
                          std::shared_ptr<void> owner);

nb::tuple as_tuple(const Geometry& geometry);

void bind_host_view(nb::class_<Memory>& type);
void bind_dlpack(nb::class_<Memory>& type);

}  // namespace cuvis_cuda::python
