#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include <set>

#include "interpreter.hpp"
#include "memory.hpp"

namespace cuvis_cuda::python {
namespace {

using namespace nb::literals;
using ClosableMeasurement = Closable<Measurement>;
using ClosableFile = Closable<File>;

// The options of a load that choose a window. A count of 0 reaches to the edge.
void make_window(LoadOptions* window, Bands bands, std::pair<uint64_t, uint64_t> lines,
                 std::pair<uint64_t, uint64_t> columns, int layout, int backend) {
  new (window) LoadOptions{.backend = Backend{backend},
                           .bands = std::move(bands),
                           .first_line = lines.first,
                           .lines = lines.second,
                           .first_column = columns.first,
                           .columns = columns.second,
                           .layout = Layout{layout}};
}

ClosableMeasurement load(const std::string& path, int device, LoadOptions window, std::string axes,
                         nb::handle progress, bool cube_only) {
  window.progress = relay_progress(progress);
  window.cube_only = cube_only;
  window.axes = std::move(axes);
  return {"measurement", file_call([&] { return Measurement::load(path, device, window); })};
}

Memory read_window(const ClosableFile& self, int device, LoadOptions window, nb::handle progress) {
  window.progress = relay_progress(progress);
  return Memory(file_call([&, file = self.get()] { return file->read(device, window); }));
}

void read_window_into(const ClosableFile& self, const Memory& target, LoadOptions window,
                      nb::handle progress) {
  window.progress = relay_progress(progress);
  target.require_writable();
  target.synchronize();
  const auto file = self.get();
  const auto into = target.get();
  restart_signal_timer();
  const GilReleased released;
  file->read_into(*into, window);
}

// An empty key stands for all the images.
void save(const ClosableMeasurement& self, const std::string& path, const std::string& key,
          int compression, const std::string& axes, nb::handle progress) {
  const auto measurement = self.get();
  const SaveOptions options{key, relay_progress(progress), Compression{compression}, axes};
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
                        static_cast<int>(info.interleave), info.big_endian, info.companions,
                        info.format_name);
}

void bind_files(nb::module_& module) {
  ClosableMeasurement::bind(module, "Measurement")
      .def("keys", [](const ClosableMeasurement& self) { return self.get()->keys(); })
      .def("image", image_of, "key"_a, "traits"_a = nb::none())
      .def("image_in_sdk_form", image_in_sdk_form, "key"_a, "traits"_a.none())
      .def("put", [](const ClosableMeasurement& self, const std::string& key,
                     Memory& image) { self.get()->put(key, *image.expose()); })
      .def("save", save, "path"_a, "key"_a, "compression"_a, "axes"_a, "progress"_a.none());
  nb::class_<LoadOptions>(module, "Window").def("__init__", make_window);
  ClosableFile::bind(module, "File")
      .def("info",
           [](const ClosableFile& self) {
             return describe_file([file = self.get()] { return file->info(); });
           })
      .def("read", read_window, "device"_a, "window"_a, "progress"_a.none())
      .def("read_into", read_window_into, "target"_a, "window"_a, "progress"_a.none());
  module.def("open_file", [](const std::string& path, const std::string& axes) {
    return ClosableFile("file", file_call([&] { return File::open(path, axes); }));
  });
  module.def("create_measurement",
             [] { return ClosableMeasurement("measurement", Measurement::create()); });
  module.def("load", load, "path"_a, "device"_a, "window"_a, "axes"_a, "progress"_a.none(),
             "cube_only"_a);
  module.def("file_info", [](const std::string& path) {
    return describe_file([&] { return file_info(path); });
  });
  module.def("would_replace", would_replace, nb::call_guard<GilReleased>());
}

}  // namespace cuvis_cuda::python
