#include <cstring>

#include "interpreter.hpp"

namespace cuvis_cuda::python {
namespace {

// Raises an Error as a Python exception. `types` is a dict from error kinds to exception classes,
// with the class for unknown kinds under 0.
void translate(const std::exception_ptr& thrown, void* types) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const auto by_kind = nb::borrow<nb::dict>(static_cast<PyObject*>(types));
    const nb::object type =
        dynamic_cast<const PublisherDied*>(&error) != nullptr
            ? nb::module_::import_("cuvis_cuda._errors").attr("PublisherDiedError")
            : by_kind.attr("get")(static_cast<int>(error.kind()), by_kind[nb::int_(0)]);
    const nb::object message = nb::steal(PyUnicode_DecodeUTF8(
        error.what(), static_cast<Py_ssize_t>(std::strlen(error.what())), "backslashreplace"));
    PyErr_SetObject(type.ptr(), message.ptr());
  }
}

void log_to(nb::callable sink) {
  set_log_callback([kept = sink.release()](LogLevel level, std::string_view message) {
    defer([=, text = std::string(message)] { kept(level == LogLevel::kWarning, text); });
  });
}

void bind_all(nb::module_& module) {
  // A daemon thread or a framework may still hold objects at exit, which is not a leak.
  nb::set_leak_warnings(false);
  nb::object types = nb::module_::import_("cuvis_cuda._errors").attr("BY_KIND");
  nb::register_exception_translator(translate, types.release().ptr());
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(stop_deferring));

  module.def("log_to", log_to);
  module.def("version", [] {
    const Version found = version();
    return nb::make_tuple(found.major, found.minor, found.patch);
  });
  bind_devices(module);
  bind_memory(module);
  bind_sharing(module);
  bind_steps(module);
  bind_conversion(module);
  bind_files(module);
  bind_batches(module);
  bind_channels(module);
  bind_recording(module);
  bind_kernels(module);
}

}  // namespace
}  // namespace cuvis_cuda::python

NB_MODULE(_core, module) { cuvis_cuda::python::bind_all(module); }
