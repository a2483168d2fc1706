#include "views.hpp"

#include <tuple>

#include "protection.hpp"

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

// Memory itself has no buffer protocol, since torch.asarray would then read it as flat float32.
struct HostView {
  Memory::Reference buffer;
  Elements elements;  // with strides in bytes
  bool is_read_only;
};

HostView host_view(Memory& memory) {
  if (memory.get()->device() != kHostDevice) throw nb::buffer_error("the memory is on a GPU");
  HostView view{lend_to_array(memory), Elements(*memory.get()), memory.is_read_only()};
  for (int64_t& stride : view.elements.strides) stride *= view.elements.item_size();
  return view;
}

int get_buffer(PyObject* self, Py_buffer* view, int flags) noexcept {
  auto& [buffer, elements, is_read_only] = *nb::inst_ptr<HostView>(self);
  try {
    if (PyBuffer_FillInfo(view, self, const_cast<void*>(buffer->data()),
                          static_cast<Py_ssize_t>(buffer->size()), is_read_only ? 1 : 0,
                          flags) != 0) {
      return -1;
    }
  } catch (const std::exception& error) {
    view->obj = nullptr;
    PyErr_SetString(PyExc_BufferError, error.what());
    return -1;
  }
  if (view->shape == nullptr) return 0;
  view->ndim = elements.dimensions;
  view->shape = elements.shape.data();
  view->itemsize = elements.item_size();
  if (view->strides != nullptr) view->strides = elements.strides.data();
  if (view->format != nullptr) view->format = const_cast<char*>(elements.struct_code);
  return 0;
}

}  // namespace

Elements::Elements(const Buffer& buffer) : device(buffer.device()), info(buffer.info()) {
  if (!info.is_image) {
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

void bind_host_view(nb::class_<Memory>& type) {
  static const PyType_Slot slots[] = {{Py_bf_getbuffer, reinterpret_cast<void*>(get_buffer)},
                                      {0, nullptr}};
  const nb::class_<HostView> view_type(type, "_HostView", nb::type_slots(slots));
  type.def("_host_view", [](Memory& self) { return nb::memoryview(nb::cast(host_view(self))); });
}

}  // namespace cuvis_cuda::python
