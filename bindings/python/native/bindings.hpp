#pragma once

#include <nanobind/nanobind.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "cuvis_cuda.hpp"

// The native part of the Python package: the calls that must be fast, and those that cannot be
// written in Python.
namespace cuvis_cuda::python {

namespace nb = nanobind;

void bind_batches(nb::module_& module);
void bind_channels(nb::module_& module);
void bind_conversion(nb::module_& module);
void bind_devices(nb::module_& module);
void bind_files(nb::module_& module);
void bind_kernels(nb::module_& module);
void bind_memory(nb::module_& module);
void bind_recording(nb::module_& module);
void bind_sharing(nb::module_& module);
void bind_steps(nb::module_& module);

[[noreturn]] inline void fail(ErrorKind kind, const std::string& message) {
  throw Error(status_error, kind, message);
}

[[noreturn]] inline void fail_as_closed(const char* what) {
  fail(ErrorKind::kHandle, std::string("the ") + what + " is closed");
}

// Holds a C++ object that Python can close at any time. Each call takes a reference with get(), so
// a close on another thread does not destroy the object under it.
template <class Object>
class Closable {
 public:
  Closable(const char* what, Object object)
      : what_(what), object_(std::make_shared<Object>(std::move(object))) {}

  std::shared_ptr<Object> get() const {
    if (!object_) fail_as_closed(what_);
    return object_;
  }

  static nb::class_<Closable> bind(nb::module_& module, const char* name) {
    return nb::class_<Closable>(module, name)
        .def("close", [](Closable& self) { self.object_ = nullptr; })
        .def_prop_ro("closed", [](const Closable& self) { return !self.object_; });
  }

 private:
  const char* what_;
  std::shared_ptr<Object> object_;
};

// Calls `describe` without the GIL, logs the header's warnings, and returns the tuple that
// file_info_of() in _file_info.py unpacks.
nb::tuple describe_file(const std::function<FileInfo()>& describe);

// Returns the conversion of a `_core.Conversion`.
std::shared_ptr<const Conversion> conversion_in(nb::handle plan);

inline constexpr void* kDefaultStream = nullptr;

// Returns the CUstream of an address, or of a stream of this package, PyTorch, CuPy or cuda.core.
// Returns nullopt for None.
std::optional<void*> stream_of(nb::handle stream);

}  // namespace cuvis_cuda::python

// Strings are converted with "surrogateescape", as Python does for file names, since a header or a
// path may hold bytes that are not UTF-8.
template <>
struct nanobind::detail::type_caster<std::string> {
  NB_TYPE_CASTER(std::string, const_name("str"))

  bool from_python(handle source, uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    const object encoded =
        PyBytes_Check(source.ptr())
            ? borrow(source)
            : steal(PyUnicode_AsEncodedString(source.ptr(), "utf-8", "surrogateescape"));
    if (!encoded.is_valid()) {
      PyErr_Clear();
      return false;
    }
    value.assign(PyBytes_AsString(encoded.ptr()), static_cast<size_t>(PyBytes_Size(encoded.ptr())));
    return true;
  }

  static handle from_cpp(const std::string& text, rv_policy /*policy*/,
                         cleanup_list* /*cleanup*/) noexcept {
    return PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()),
                                "surrogateescape");
  }
};
