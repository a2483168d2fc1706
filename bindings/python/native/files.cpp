#include <nanobind/stl/vector.h>

#include <set>

#include "interpreter.hpp"
#include "memory.hpp"

namespace cuvis_cuda::python {
namespace {

using namespace nb::literals;
using ClosableMeasurement = Closable<Measurement>;

ClosableMeasurement load(const std::string& path, int device, int backend, nb::handle progress,
                         const Bands& bands, uint64_t first_line, uint64_t lines, bool cube_only) {
  const LoadOptions options{Backend{backend}, relay_progress(progress), bands, first_line, lines,
                            cube_only};
  return {"measurement", file_call([&] { return Measurement::load(path, device, options); })};
}

// An empty key stands for all the images.
void save(const ClosableMeasurement& self, const std::string& path, const std::string& key,
          nb::handle progress) {
  const auto measurement = self.get();
  const SaveOptions options{key, relay_progress(progress)};
  restart_signal_timer();
  const GilReleased released;
  std::set<int> devices;
  for (const std::string& saved : key.empty() ? measurement->keys() : std::vector{key}) {
    devices.insert(measurement->image(saved).device());
  }
  for (const int device : devices) synchronize_all(device);
  measurement->save(path, options);
}

// `traits` are those of the image that was put under the key, or null if it was loaded.
Memory as_it_was_put(Buffer image, const MemoryTraits* traits) {
  return Memory(std::move(image), Memory::Kind::kPlain,
                traits != nullptr ? *traits : MemoryTraits{});
}

Memory image_of(const ClosableMeasurement& self, const std::string& key,
                const MemoryTraits* traits) {
  return as_it_was_put(self.get()->image(key), traits);
}

Memory image_in_sdk_form(const ClosableMeasurement& self, const std::string& key,
                         const MemoryTraits* traits) {
  const auto measurement = self.get();
  const GilReleased released;
  const Buffer image = measurement->image(key);
  synchronize_all(image.device());
  Buffer given = get_imbuffer(measurement->get(), key).buffer;
  const bool is_copy = given.data() != image.data();
  return as_it_was_put(std::move(given), is_copy ? nullptr : traits);
}

}  // namespace

nb::tuple describe_file(const std::function<FileInfo()>& describe) {
  const FileInfo info = file_call(describe);
  const auto as_bytes = [](const std::string& name) { return nb::bytes(name.data(), name.size()); };
  return nb::make_tuple(info.description, as_bytes(info.header_path), as_bytes(info.data_path),
                        static_cast<int>(info.interleave), info.big_endian, info.companions);
}

void bind_files(nb::module_& module) {
  ClosableMeasurement::bind(module, "Measurement")
      .def("keys", [](const ClosableMeasurement& self) { return self.get()->keys(); })
      .def("image", image_of, "key"_a, "traits"_a = nb::none())
      .def("image_in_sdk_form", image_in_sdk_form, "key"_a, "traits"_a.none())
      .def("put", [](const ClosableMeasurement& self, const std::string& key,
                     Memory& image) { self.get()->put(key, *image.expose()); })
      .def("save", save, "path"_a, "key"_a, "progress"_a.none());
  module.def("create_measurement",
             [] { return ClosableMeasurement("measurement", Measurement::create()); });
  module.def("load", load, "path"_a, "device"_a, "backend"_a, "progress"_a.none(), "bands"_a,
             "first_line"_a, "lines"_a, "cube_only"_a);
  module.def("file_info", [](const std::string& path) {
    return describe_file([&] { return file_info(path); });
  });
  module.def("would_replace", would_replace, nb::call_guard<GilReleased>());
}

}  // namespace cuvis_cuda::python
