#include <nanobind/stl/optional.h>

#include <cstring>

#include "interpreter.hpp"
#include "memory.hpp"

namespace cuvis_cuda::python {
namespace {

using namespace nb::literals;

// Another process cannot wait for this one's kernels, so they must finish before the export.
Closable<Export> export_memory(Memory& memory, int backend) {
  memory.synchronize();
  const auto buffer = memory.expose();
  return {"export", without_gil([&] { return Export(*buffer, Backend{backend}); })};
}

Memory open_export(const nb::bytes& given, bool read_only, std::optional<int> device,
                   std::optional<int> fd, Seconds timeout) {
  const std::string_view bytes(given.c_str(), given.size());
  Memory memory(interruptibly(timeout, kRequestInterval, [&](std::chrono::milliseconds limit) {
    const OpenOptions options{read_only, device, fd, limit};
    Descriptor descriptor{};
    if (bytes.size() != sizeof descriptor) return open_payload(bytes.data(), bytes.size(), options);
    std::memcpy(&descriptor, bytes.data(), sizeof descriptor);
    return open_descriptor(descriptor, options);
  }));
  // An import that is read-only without having asked for it comes from an exporter that may not
  // write the memory itself, as with a frame.
  if (!read_only && memory.is_read_only()) memory.mark_as_imported_frame();
  return memory;
}

template <class Plain>
nb::bytes bytes_of(const Plain& value) {
  return nb::bytes(&value, sizeof value);
}

}  // namespace

void bind_sharing(nb::module_& module) {
  Closable<Export>::bind(module, "Export")
      .def("payload", [](const Closable<Export>& self) { return bytes_of(self.get()->payload()); })
      .def("descriptor",
           [](const Closable<Export>& self) { return bytes_of(self.get()->descriptor()); })
      .def("info", [](const Closable<Export>& self) {
        const ExportInfo info = self.get()->info();
        return nb::make_tuple(static_cast<int>(info.backend), info.is_snapshot);
      });
  module.def("export", export_memory);
  module.def("open", open_export, "payload"_a, "read_only"_a, "device"_a.none(), "fd"_a.none(),
             "timeout"_a.none());
}

}  // namespace cuvis_cuda::python
