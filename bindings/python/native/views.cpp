#include "views.hpp"

#include <map>
#include <tuple>

#include "protection.hpp"

namespace cuvis_cuda::python {
namespace {

// DLPack's type code and the struct module's letter.
std::pair<uint8_t, const char*> codes_of(Format format) {
  enum : uint8_t { kSigned, kUnsigned, kFloat };
  static const std::map<Format, std::pair<uint8_t, const char*>> kCodes{
      {Format::kUint8, {kUnsigned, "B"}},  {Format::kUint16, {kUnsigned, "H"}},
      {Format::kUint32, {kUnsigned, "I"}}, {Format::kFloat32, {kFloat, "f"}},
      {Format::kInt16, {kSigned, "h"}},    {Format::kInt32, {kSigned, "i"}},
      {Format::kFloat64, {kFloat, "d"}},   {Format::kFloat16, {kFloat, "e"}}};
  return kCodes.at(format);
}

// Exposes host memory through Python's buffer protocol. Memory itself must not have that protocol,
// since torch.asarray would then read it as flat float32.
struct HostView {
  Memory::Reference buffer;
  ArrayLayout layout;  // with strides in bytes
  bool is_read_only;
};

HostView host_view(Memory& memory) {
  if (memory.get()->device() != kHostDevice) throw nb::buffer_error("the memory is on a GPU");
  HostView view{lend_to_array(memory), array_layout_of(memory), memory.is_read_only()};
  for (int64_t& stride : view.layout.strides) stride *= view.layout.item_size();
  return view;
}

int get_buffer(PyObject* self, Py_buffer* view, int flags) noexcept {
  auto& [buffer, layout, is_read_only] = *nb::inst_ptr<HostView>(self);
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
  view->ndim = layout.dimensions;
  view->shape = layout.shape.data();
  view->itemsize = layout.item_size();
  if (view->strides != nullptr) view->strides = layout.strides.data();
  if (view->format != nullptr) view->format = const_cast<char*>(layout.struct_code);
  return 0;
}

}  // namespace

ArrayLayout::ArrayLayout(const Buffer& buffer) : device(buffer.device()), info(buffer.info()) {
  if (!info.is_image) {
    shape[0] = static_cast<int64_t>(buffer.size());
    return;
  }
  const Geometry geometry = buffer.geometry();
  const Sizes sizes = sizes_of(geometry);
  const std::pair line{geometry.height, sizes.line_stride};
  const std::pair pixel{geometry.width, sizes.pixel_stride};
  const std::pair band{geometry.channels, sizes.band_stride};
  std::array axes{line, pixel, band};
  if (geometry.layout == Layout::kBil) axes = {line, band, pixel};
  if (geometry.layout == Layout::kBsq) axes = {band, line, pixel};
  dimensions = 3;
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    shape[axis] = static_cast<int64_t>(axes[axis].first);
    strides[axis] = static_cast<int64_t>(axes[axis].second / sizes.element);
  }
  bits = static_cast<uint8_t>(8 * sizes.element);
  std::tie(dlpack_code, struct_code) = codes_of(geometry.format);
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
