#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include "interpreter.hpp"
#include "memory.hpp"

namespace cuvis_cuda::python {
namespace {

using namespace nb::literals;
using Span = std::pair<uint64_t, uint64_t>;  // a start and a count, where 0 reaches to the edge
using Interval = std::pair<double, double>;

// A conversion with a stream of its own, so that it need not wait for a model that is still running
// on another stream.
struct Plan {
  Conversion conversion;
  Stream stream;
};
using ClosablePlan = Closable<Plan>;

// Waits for the GPU work on the memory, which may be null, and returns its buffer.
Memory::Reference synchronized(const Memory* reference) {
  if (reference == nullptr) return nullptr;
  reference->synchronize();
  return reference->get();
}

ClosablePlan plan(int device, const Description& source, std::optional<int> format,
                  std::optional<int> layout, Span lines, Span columns, Bands bands,
                  const Memory* dark, const Memory* white, bool average_references,
                  std::vector<double> scale, std::vector<double> offset, Interval clamp,
                  int backend, std::optional<std::string> dark_path,
                  std::optional<std::string> white_path) {
  const auto dark_image = synchronized(dark);
  const auto white_image = synchronized(white);
  ConversionOptions options{.crop = {columns.first, lines.first, columns.second, lines.second},
                            .bands = std::move(bands),
                            .dark = dark_image.get(),
                            .white = white_image.get(),
                            .average_references = average_references,
                            .scale = std::move(scale),
                            .offset = std::move(offset),
                            .minimum = clamp.first,
                            .maximum = clamp.second,
                            .backend = Backend{backend},
                            .progress = relay_progress(Py_None),
                            .dark_path = std::move(dark_path),
                            .white_path = std::move(white_path)};
  if (format) options.format = Format{*format};
  if (layout) options.layout = Layout{*layout};
  return {"conversion",
          file_call([&] { return Plan{Conversion(device, source, options), Stream(device)}; })};
}

// Without a named stream it waits for the result, since no framework would wait for the
// conversion's own stream before reading the target or reusing the source. Returns nullopt if there
// is a target.
std::optional<Memory> run(const ClosablePlan& self, Memory& source, Memory* target, nb::handle on) {
  const auto planned = self.get();
  const auto named = stream_of(on);
  if (target != nullptr) target->require_writable();
  const bool is_idle = source.is_idle() && (target == nullptr || target->is_idle());
  const auto use = [&](Memory& memory) { return named ? memory.expose_on(*named) : memory.get(); };
  const auto from = use(source);
  const auto into = target != nullptr ? use(*target) : nullptr;
  void* stream = named.value_or(planned->stream.get());

  restart_signal_timer();
  const GilReleased released;
  if (!named && !is_idle) follow_all(planned->stream.device(), stream);
  std::optional<Memory> result;
  if (into) {
    planned->conversion.run_into(*from, *into, stream);
  } else {
    result.emplace(planned->conversion.run(*from, stream));
  }
  if (!named) planned->stream.synchronize();
  return result;
}

// Returns nullopt if there is a target.
std::optional<Memory> load_file(const ClosablePlan& self, const std::string& path,
                                const Memory* target) {
  const auto planned = self.get();
  if (target != nullptr) target->require_writable();
  const auto into = synchronized(target);
  return file_call([&]() -> std::optional<Memory> {
    if (!into) return Memory(planned->conversion.load(path));
    planned->conversion.load_into(path, *into);
    return std::nullopt;
  });
}

Memory preview_of(const Memory& memory, uint64_t max_side) {
  const auto image = synchronized(&memory);
  return Memory(without_gil([&] { return preview(*image, max_side).image; }));
}

}  // namespace

std::shared_ptr<const Conversion> conversion_in(nb::handle plan) {
  const auto planned = nb::cast<const ClosablePlan&>(plan).get();
  return {planned, &planned->conversion};
}

void bind_conversion(nb::module_& module) {
  nb::class_<Bands>(module, "Bands")
      .def(nb::init<std::vector<uint64_t>, std::vector<double>, std::optional<Interval>>(),
           "indices"_a, "wavelengths"_a, "range"_a.none());
  ClosablePlan::bind(module, "Conversion")
      .def("description",
           [](const ClosablePlan& self) { return self.get()->conversion.description(); })
      .def("stream",
           [](const ClosablePlan& self) {
             return reinterpret_cast<uintptr_t>(self.get()->stream.get());
           })
      .def("describe_file",
           [](const ClosablePlan& self, const std::string& path) {
             return describe_file(
                 [&, planned = self.get()] { return planned->conversion.describe_file(path); });
           })
      .def("load", load_file, "path"_a, "target"_a.none())
      .def("run", run, "source"_a, "target"_a.none(), "stream"_a.none());
  module.def("plan_conversion", plan, "device"_a, "source"_a, "format"_a.none(), "layout"_a.none(),
             "lines"_a, "columns"_a, "bands"_a, "dark"_a.none(), "white"_a.none(),
             "average_references"_a, "scale"_a, "offset"_a, "clamp"_a, "backend"_a,
             "dark_path"_a.none(), "white_path"_a.none());
  module.def("band_indices", band_indices);
  module.def("preview", preview_of);
}

}  // namespace cuvis_cuda::python
