#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include "interpreter.hpp"
#include "memory.hpp"
#include "protection.hpp"
#include "views.hpp"

namespace cuvis_cuda::python {
namespace {

using namespace nb::literals;

void* pointer(uintptr_t address) { return reinterpret_cast<void*>(address); }

// A transfer on a stream leaves GPU work pending. One without a stream first waits for the user's
// kernels.
Memory::Reference for_transfer(Memory& memory, std::optional<void*> stream) {
  if (stream) return memory.expose_on(*stream);
  memory.synchronize();
  return memory.get();
}

void upload_to(Memory& self, uintptr_t source, uint64_t size, uint64_t offset, nb::handle on) {
  self.require_writable();
  const auto stream = stream_of(on);
  const auto target = for_transfer(self, stream);
  const GilReleased released;
  stream ? upload_async(*target, pointer(source), size, offset, *stream)
         : upload(*target, pointer(source), size, offset);
}

void download_from(Memory& self, uintptr_t target, uint64_t size, uint64_t offset, nb::handle on) {
  const auto stream = stream_of(on);
  const auto source = for_transfer(self, stream);
  const GilReleased released;
  stream ? download_async(*source, pointer(target), size, offset, *stream)
         : download(*source, pointer(target), size, offset);
}

void copy_to(Memory& self, uint64_t offset, Memory& other, nb::handle on) {
  self.require_writable();
  const auto stream = stream_of(on);
  const auto target = for_transfer(self, stream);
  const auto source = for_transfer(other, stream);
  const GilReleased released;
  stream ? copy_async(*target, offset, *source, 0, source->size(), *stream)
         : copy(*target, offset, *source, 0, source->size());
}

// This calls C directly, since the C++ wrapper's fill() needs the element type at compile time.
void fill_with(Memory& self, uint32_t bits, uint8_t width, nb::handle on) {
  self.require_writable();
  const auto stream = stream_of(on);
  const auto target = for_transfer(self, stream);
  const GilReleased released;
  const uint64_t count = target->size() / width;
  check(stream ? cuvis_cuda_mem_fill_async(target->get(), 0, bits, width, count, *stream)
               : cuvis_cuda_mem_fill(target->get(), 0, bits, width, count));
}

Memory wrap_owned(int device, uintptr_t address, uint64_t size, nb::object owner) {
  const auto release = [kept = owner.ptr()](void* /*memory*/) {
    defer([kept] { Py_DECREF(kept); });
  };
  Buffer buffer = without_gil([&] { return wrap(device, pointer(address), size, release); });
  owner.release();
  return Memory(std::move(buffer));
}

void bind_description(nb::module_& module) {
  nb::class_<Description>(module, "Description")
      .def(
          "__init__",
          [](Description* self, uint64_t width, uint64_t height, uint64_t channels, int format,
             int layout, std::vector<double> wavelengths, Metadata metadata, std::string comments) {
            new (self) Description{{width, height, channels, Format{format}, Layout{layout}},
                                   std::move(wavelengths),
                                   std::move(metadata),
                                   std::move(comments)};
          })
      .def_prop_ro("geometry", [](const Description& self) { return as_tuple(self.geometry); })
      .def_prop_ro("nbytes", [](const Description& self) { return sizes_of(self.geometry).total; })
      .def_ro("wavelengths", &Description::wavelengths)
      .def_ro("metadata", &Description::metadata)
      .def_ro("comments", &Description::comments);
  module.def("format_name", [](int format) { return format_name(Format{format}); });
}

void bind_properties(nb::class_<Memory>& type) {
  type.def_prop_ro("closed", &Memory::is_closed, "Whether this reference has been given up.")
      .def_prop_ro("read_only", &Memory::is_read_only, "Whether this package refuses to write it.")
      .def_prop_ro(
          "nbytes", [](const Memory& self) { return self.get()->size(); }, "The length in bytes.")
      .def_prop_ro(
          "address",
          [](Memory& self) { return reinterpret_cast<uintptr_t>(self.expose()->data()); },
          "The first byte, on its device. It is valid until the memory is closed.")
      .def("_device", [](const Memory& self) { return self.get()->device(); })
      .def("_info",
           [](const Memory& self) {
             const BufferInfo info = self.get()->info();
             return nb::make_tuple(static_cast<int>(info.backend), static_cast<int>(info.origin),
                                   info.write_protected, info.pinned, info.is_image);
           })
      .def("_geometry", [](const Memory& self) { return as_tuple(self.get()->geometry()); })
      .def("_description", [](const Memory& self) { return self.get()->description(); })
      .def("_strides", [](const Memory& self) { return array_layout_of(self).strides; });
}

nb::tuple frame_info_as_tuple(const FrameInfo& info) {
  return nb::make_tuple(info.sequence, info.missed, info.timestamp_ns, info.published_ns,
                        nb::bytes(info.user_data.data(), info.user_data.size()), info.restarts);
}

// The images of a frame or slot other than the cube, by key.
nb::dict companions_of(Memory& frame) {
  const Memory::Reference buffer = frame.is_read_only() ? frame.get() : frame.expose();
  const Measurement images = frame_measurement(*buffer);
  nb::dict companions;
  for (const std::string& key : images.keys()) {
    if (key != "cube") companions[nb::cast(key)] = frame.derived(images.image(key));
  }
  return companions;
}

void bind_frame_properties(nb::class_<Memory>& type) {
  type.def("_frame_info",
           [](const Memory& self) { return frame_info_as_tuple(frame_info(*self.get())); })
      .def("_is_window", [](const Memory& self) { return frame_info(*self.get()).is_window; })
      .def("_line_info",
           [](const Memory& self, uint64_t line) {
             return frame_info_as_tuple(line_info(*self.get(), line));
           })
      .def("_timestamps",
           [](const Memory& self) {
             const std::vector<uint64_t> timestamps = line_timestamps(*self.get());
             return nb::bytearray(timestamps.data(), timestamps.size() * sizeof(uint64_t));
           })
      .def("_companions", companions_of);
}

void bind_operations(nb::class_<Memory>& type) {
  type.def(nb::init<const Memory&>())
      .def(
          "_close", [](Memory& self, nb::handle stream) { self.close(stream_of(stream)); },
          "stream"_a.none())
      .def("_make_read_only", &Memory::make_read_only)
      .def("_traits", [](const Memory& self) { return self.traits(); })
      .def("_slice", [](Memory& self, uint64_t offset,
                        uint64_t size) { return self.derived(self.expose()->slice(offset, size)); })
      .def("_as_image",
           [](Memory& self, const Description& description) {
             return self.derived(self.expose()->as_image(description));
           })
      .def("_upload", upload_to, "source"_a, "size"_a, "offset"_a, "stream"_a.none())
      .def("_download", download_from, "target"_a, "size"_a, "offset"_a, "stream"_a.none())
      .def("_copy", copy_to, "offset"_a, "source"_a, "stream"_a.none())
      .def("_fill", fill_with, "bits"_a, "width"_a, "stream"_a.none());
}

void bind_allocation(nb::module_& module) {
  const nb::call_guard<GilReleased> released;
  module.def(
      "allocate",
      [](int device, uint64_t size, int backend) {
        return Memory(allocate(device, size, Backend{backend}));
      },
      released);
  module.def(
      "allocate_from",
      [](int device, uintptr_t source, uint64_t size, int backend) {
        return Memory(allocate_from(device, pointer(source), size, Backend{backend}));
      },
      released);
  module.def(
      "allocate_pinned",
      [](int device, uint64_t size) { return Memory(allocate_pinned(device, size)); }, released);
  module.def(
      "allocate_image",
      [](int device, const Description& description, uintptr_t source, int backend) {
        return Memory(allocate_image(device, description, pointer(source), Backend{backend}));
      },
      released);
  module.def("wrap", wrap_owned, "device"_a, "address"_a, "size"_a, "owner"_a.none());
}

}  // namespace

void bind_memory(nb::module_& module) {
  bind_description(module);
  const nb::class_<MemoryTraits> traits_type(module, "MemoryTraits");
  nb::class_<Memory> type(module, "Memory");
  bind_properties(type);
  bind_frame_properties(type);
  bind_operations(type);
  bind_host_view(type);
  bind_dlpack(module, type);
  bind_protection(type);
  bind_allocation(module);
}

}  // namespace cuvis_cuda::python
