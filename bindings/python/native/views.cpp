#include "views.hpp"

#include <tuple>

namespace cuvis_cuda::python {
namespace {

std::tuple<uint8_t, uint8_t, const char*> codes_of(Format format) {
  enum : uint8_t { kSigned, kUnsigned, kFloat };
  switch (format) {
    case Format::kUint8:
      return {kUnsigned, 8, "B"};
    case Format::kUint16:
      return {kUnsigned, 16, "H"};
    case Format::kUint32:
      return {kUnsigned, 32, "I"};
    case Format::kFloat32:
      return {kFloat, 32, "f"};
    case Format::kInt16:
      return {kSigned, 16, "h"};
    case Format::kInt32:
      return {kSigned, 32, "i"};
    case Format::kFloat64:
      return {kFloat, 64, "d"};
    case Format::kFloat16:
      return {kFloat, 16, "e"};
  }
  fail(ErrorKind::kUnsupported, "the image's element type is unknown to this package");
}

struct HostView {
  Memory::Reference buffer;
  Elements elements;
};

std::unique_ptr<HostView> host_view(Memory& memory, int flags) {
  if (memory.get()->device() != kHostDevice) {
    throw nb::buffer_error("the memory is on a GPU; call numpy() for a copy on the host");
  }
  if ((flags & PyBUF_WRITABLE) != 0) memory.require_writable();
  if ((flags & PyBUF_F_CONTIGUOUS) == PyBUF_F_CONTIGUOUS) {
    throw nb::buffer_error("the memory is in C's order, not in Fortran's");
  }
  auto view = std::make_unique<HostView>(HostView{memory.lend(), Elements(*memory.get())});
  for (int64_t& stride : view->elements.strides) stride *= view->elements.item_size();
  return view;
}

int get_buffer(PyObject* self, Py_buffer* view, int flags) noexcept {
  view->obj = nullptr;
  try {
    if (!nb::inst_ready(self)) throw nb::buffer_error("the object has no memory");
    Memory& memory = *nb::inst_ptr<Memory>(self);
    auto held = host_view(memory, flags);
    if (PyBuffer_FillInfo(view, self, const_cast<void*>(held->buffer->data()),
                          static_cast<Py_ssize_t>(held->buffer->size()),
                          memory.is_read_only() ? 1 : 0, flags) != 0) {
      return -1;
    }
    if (Elements& elements = held->elements; view->shape != nullptr) {
      view->ndim = elements.dimensions;
      view->shape = elements.shape.data();
      view->itemsize = elements.item_size();
      if (view->strides != nullptr) view->strides = elements.strides.data();
      if (view->format != nullptr) view->format = const_cast<char*>(elements.struct_code);
    }
    view->internal = held.release();
    return 0;
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_BufferError, error.what());
    return -1;
  }
}

void release_buffer(PyObject* /*self*/, Py_buffer* view) noexcept {
  delete static_cast<HostView*>(view->internal);
}

}  // namespace

Elements::Elements(const Buffer& buffer) : device(buffer.device()) {
  if (!buffer.info().is_image) {
    shape[0] = static_cast<int64_t>(buffer.size());
    return;
  }
  const Geometry geometry = buffer.geometry();
  const auto width = static_cast<int64_t>(geometry.width);
  const auto height = static_cast<int64_t>(geometry.height);
  const auto channels = static_cast<int64_t>(geometry.channels);
  dimensions = 3;
  shape = {height, width, channels};
  if (geometry.layout == Layout::kBil) shape = {height, channels, width};
  if (geometry.layout == Layout::kBsq) shape = {channels, height, width};
  strides = {shape[1] * shape[2], shape[2], 1};
  std::tie(dlpack_code, bits, struct_code) = codes_of(geometry.format);
}

nb::tuple as_tuple(const Geometry& geometry) {
  return nb::make_tuple(geometry.width, geometry.height, geometry.channels,
                        static_cast<int>(geometry.format), static_cast<int>(geometry.layout));
}

const PyType_Slot* buffer_protocol() {
  static const PyType_Slot slots[] = {
      {Py_bf_getbuffer, reinterpret_cast<void*>(get_buffer)},
      {Py_bf_releasebuffer, reinterpret_cast<void*>(release_buffer)},
      {0, nullptr}};
  return slots;
}

}  // namespace cuvis_cuda::python
