#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include "interpreter.hpp"
#include "memory.hpp"

namespace cuvis_cuda::python {
namespace {

using namespace nb::literals;
using Extents = std::array<uint32_t, 3>;

void launch(const Closable<Function>& self, Extents grid, Extents block, uint64_t shared_bytes,
            nb::handle stream, const std::vector<nb::bytes>& arguments) {
  // The driver reads as many bytes as the kernel's parameter has, even if the given value is
  // shorter. Padding by the largest possible parameter keeps that read inside `values`.
  constexpr size_t kLargestParameter = 32768;
  size_t size = kLargestParameter;
  for (const nb::bytes& argument : arguments) size += argument.size() + sizeof(uint64_t);
  std::string values;
  values.reserve(size);
  std::vector<const void*> pointers;
  for (const nb::bytes& argument : arguments) {
    pointers.push_back(values.data() + values.size());
    values.append(argument.c_str(), argument.size());
    values.append(sizeof(uint64_t) - argument.size() % sizeof(uint64_t), '\0');
  }
  values.resize(size);

  const Launch shape{{grid[0], grid[1], grid[2]},
                     {block[0], block[1], block[2]},
                     shared_bytes,
                     stream_of(stream).value_or(nullptr)};
  const auto function = self.get();
  without_gil([&] { function->launch_raw(shape, pointers.data(), pointers.size()); });
}

void bind_loading(nb::module_& module) {
  nb::class_<JitOptions>(module, "JitOptions")
      .def(
          "__init__",
          [](JitOptions* self, uint32_t registers, uint32_t threads, std::optional<uint32_t> level,
             uint32_t target, bool prefer_binary, bool debug_info, bool line_info, bool verbose) {
            const auto fallback =
                prefer_binary ? JitFallback::kPreferBinary : JitFallback::kPreferPtx;
            new (self) JitOptions{registers, threads,    level,     target,
                                  fallback,  debug_info, line_info, verbose};
          },
          "max_registers"_a = 0, "threads_per_block"_a = 0, "optimization_level"_a = nb::none(),
          "target"_a = 0, "prefer_binary"_a = false, "debug_info"_a = false, "line_info"_a = false,
          "verbose"_a = false);
  module.def(
      "load_module",
      [](int device, const std::string& code, const JitOptions& options) {
        return Closable("module", Module::load(device, code, options));
      },
      nb::call_guard<GilReleased>());
  module.def(
      "load_module_file",
      [](int device, const std::string& path, const JitOptions& options) {
        return Closable("module", Module::load_file(device, path, options));
      },
      nb::call_guard<GilReleased>());
}

}  // namespace

void bind_kernels(nb::module_& module) {
  Closable<Function>::bind(module, "Function")
      .def("launch", launch, "grid"_a, "block"_a, "shared_bytes"_a, "stream"_a.none(),
           "arguments"_a)
      .def("attributes", [](const Closable<Function>& self) {
        const FunctionAttributes found = self.get()->attributes();
        return nb::make_tuple(found.shared_bytes, found.constant_bytes, found.local_bytes,
                              found.max_threads_per_block, found.registers, found.ptx_version,
                              found.binary_version);
      });
  Closable<Texture>::bind(module, "Texture")
      .def("bind", [](const Closable<Texture>& self, Memory& memory, int format, int channels) {
        self.get()->bind(*memory.expose(), Format{format}, channels);
      });
  Closable<Module>::bind(module, "Module")
      .def("info",
           [](const Closable<Module>& self) {
             const ModuleInfo info = self.get()->info();
             return nb::make_tuple(info.compile_ms, info.info_log);
           })
      .def("function",
           [](const Closable<Module>& self, const std::string& name) {
             return Closable("function", self.get()->function(name));
           })
      .def("variable", [](const Closable<Module>& self,
                          const std::string& name) { return Memory(self.get()->global(name)); })
      .def("texture", [](const Closable<Module>& self, const std::string& name) {
        return Closable("texture", self.get()->texture(name));
      });
  bind_loading(module);
}

}  // namespace cuvis_cuda::python
