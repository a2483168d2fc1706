#include <nanobind/stl/vector.h>

#include <set>

#include "interpreter.hpp"
#include "memory.hpp"

namespace cuvis_cuda::python {
namespace {

using namespace nb::literals;
using HeldMeasurement = Held<Measurement>;

// Passes progress to Python, and hears Ctrl-C. Made with the GIL, and called on the same thread.
class Reporter {
 public:
  explicit Reporter(nb::handle progress) : progress_(progress) {}

  bool operator()(uint64_t done, uint64_t total) {
    const auto now = std::chrono::steady_clock::now();
    // Taking the GIL from a busy thread costs 5 ms, which is longer than most loads.
    if (progress_.is_none() && now - last_ < kSignalInterval) return true;
    last_ = now;
    const auto state = in_python(PyGILState_Ensure);
    try {
      answer_signals();
      const bool goes_on = progress_.is_none() ||
                           in_python([&] { return progress_(done, total).ptr() != Py_False; });
      PyGILState_Release(state);
      return goes_on;
    } catch (const nb::python_error&) {
      PyGILState_Release(state);
      throw;
    }
  }

 private:
  nb::handle progress_;
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

HeldMeasurement load(const std::string& path, int device, int backend, nb::handle progress,
                     const Bands& bands, uint64_t first_line, uint64_t lines, bool cube_only) {
  const LoadOptions options{Backend{backend}, Reporter(progress), bands, first_line, lines,
                            cube_only};
  Measurement loaded = without_gil([&] { return Measurement::load(path, device, options); });
  run_deferred();  // the header's warnings
  return {"measurement", std::move(loaded)};
}

// An empty key stands for all the images.
void save(const HeldMeasurement& self, const std::string& path, const std::string& key,
          nb::handle progress) {
  const auto measurement = self.get();
  const SaveOptions options{key, Reporter(progress)};
  const GilReleased released;
  std::set<int> devices;
  for (const std::string& saved : key.empty() ? measurement->keys() : std::vector{key}) {
    devices.insert(measurement->image(saved).device());
  }
  for (const int device : devices) synchronize_all(device);
  measurement->save(path, options);
}

Memory image_in_sdk_form(const HeldMeasurement& self, const std::string& key) {
  const auto measurement = self.get();
  const GilReleased released;
  synchronize_all(measurement->image(key).device());
  return Memory(get_imbuffer(measurement->get(), key).buffer);
}

}  // namespace

nb::tuple describe_file(const std::function<FileInfo()>& describe) {
  const FileInfo info = without_gil(describe);
  run_deferred();  // the header's warnings
  const auto as_bytes = [](const std::string& name) { return nb::bytes(name.data(), name.size()); };
  return nb::make_tuple(info.description, as_bytes(info.header_path), as_bytes(info.data_path),
                        static_cast<int>(info.interleave), info.big_endian, info.companions);
}

void bind_files(nb::module_& module) {
  HeldMeasurement::bind(module, "Measurement")
      .def("keys", [](const HeldMeasurement& self) { return self.get()->keys(); })
      .def("image", [](const HeldMeasurement& self,
                       const std::string& key) { return Memory(self.get()->image(key)); })
      .def("image_in_sdk_form", image_in_sdk_form)
      .def("put", [](const HeldMeasurement& self, const std::string& key,
                     Memory& image) { self.get()->put(key, *image.expose()); })
      .def("save", save, "path"_a, "key"_a, "progress"_a.none());
  module.def("create_measurement",
             [] { return HeldMeasurement("measurement", Measurement::create()); });
  module.def("load", load, "path"_a, "device"_a, "backend"_a, "progress"_a.none(), "bands"_a,
             "first_line"_a, "lines"_a, "cube_only"_a);
  module.def("file_info", [](const std::string& path) {
    return describe_file([&] { return file_info(path); });
  });
  module.def("would_replace", would_replace, nb::call_guard<GilReleased>());
}

}  // namespace cuvis_cuda::python
