#include "dlpack.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>

#include "interpreter.hpp"
#include "protection.hpp"
#include "spare_tensors.hpp"

namespace cuvis_cuda::python {
namespace {

using namespace nb::literals;
using Pair = std::pair<int32_t, int32_t>;

// What a DLPack capsule owns: the tensor struct, its shape and strides, and a reference to the
// memory. It holds no Python object, so its deleter may run on any thread, at any time.
template <class Managed>
struct CapsuleContext {
  std::shared_ptr<void> owner;
  ArrayLayout layout;
  Managed managed{};
};

Pair dlpack_device(int device) {
  return device == kHostDevice ? Pair{dlpack::kCpu, 0} : Pair{dlpack::kCuda, device};
}

// Returns the capsule's tensor, or null once a consumer has taken it, which DLPack signals by
// renaming the capsule.
template <class Managed>
Managed* contents_of(PyObject* capsule) {
  if (PyCapsule_IsValid(capsule, Managed::kName) == 0) return nullptr;
  return static_cast<Managed*>(PyCapsule_GetPointer(capsule, Managed::kName));
}

template <class Managed>
nb::object capsule_of(const void* address, CapsuleContext<Managed> contents) {
  auto context = std::make_unique<CapsuleContext<Managed>>(std::move(contents));
  auto& [owner, layout, managed] = *context;
  const auto [device_type, device_id] = dlpack_device(layout.device);
  managed.tensor = {const_cast<void*>(address),
                    device_type,
                    device_id,
                    layout.dimensions,
                    layout.dlpack_code,
                    layout.bits,
                    1,
                    layout.shape.data(),
                    layout.strides.data(),
                    0};
  managed.deleter = [](Managed* self) {
    delete static_cast<CapsuleContext<Managed>*>(self->context);
  };
  const nb::handle capsule = PyCapsule_New(&managed, Managed::kName, [](PyObject* self) {
    if (auto* unused = contents_of<Managed>(self)) unused->deleter(unused);
  });
  if (!capsule.is_valid()) throw nb::python_error();
  managed.context = context.release();
  return nb::steal(capsule);
}

bool is_versioned(std::optional<Pair> max_version) {
  return max_version && max_version->first >= 1;
}

int ordinal_of(Pair device) {
  if (device == dlpack_device(kHostDevice)) return kHostDevice;
  if (device.first != dlpack::kCuda) {
    throw nb::buffer_error("dl_device is neither the CPU nor a CUDA device");
  }
  const int gpus = without_gil(device_count);
  if (device.second < 0 || device.second >= gpus) {
    throw nb::buffer_error(("dl_device is GPU " + std::to_string(device.second) +
                            ", and the number of GPUs that this process can use is " +
                            std::to_string(gpus))
                               .c_str());
  }
  return device.second;
}

nb::object export_copy(nb::handle self, Pair device, std::optional<Pair> max_version) {
  const int ordinal = ordinal_of(device);
  const nb::object copy = in_python([&] { return self.attr("copy")(ordinal); });
  auto& memory = nb::cast<Memory&>(copy);
  return export_as(memory.lend(), array_layout_of(memory), max_version, dlpack::kIsCopy);
}

nb::object to_dlpack(nb::pointer_and_handle<Memory> self, nb::handle stream,
                     std::optional<Pair> max_version, std::optional<Pair> wanted,
                     std::optional<bool> copy) {
  Memory& memory = *self.p;
  if (wanted || copy) {
    const Pair own = dlpack_device(memory.get()->device());
    if (wanted.value_or(own) != own && !copy.value_or(true)) {
      throw nb::buffer_error("the memory is on another device than dl_device, and copy is False");
    }
    if (wanted.value_or(own) != own || copy.value_or(false)) {
      return export_copy(self.h, wanted.value_or(own), max_version);
    }
  }
  const ArrayLayout layout = array_layout_of(memory);
  const uint64_t flags = memory.is_read_only() ? dlpack::kReadOnly : 0;
  if (!must_lend_a_copy(
          memory, layout,
          is_versioned(max_version) ? ReadOnlyFlag::kPassedOn : ReadOnlyFlag::kDropped)) {
    const bool needs_stream = !memory.is_idle() || memory.is_bound();
    const auto on = needs_stream ? consumers_stream(stream) : std::nullopt;
    if (on) memory.order_before(*on);
    return export_as(memory.lend(on), layout, max_version, flags);
  }
  if (layout.device == kHostDevice) {
    return export_as(std::make_shared<Buffer>(copy_frame(*memory.get())), layout, max_version,
                     flags);
  }
  if (!copy.value_or(true)) {
    throw nb::buffer_error(
        "copy is False, and a frame of POOL or LEGACY cannot be write-protected; publish through "
        "VMM, or subscribe with writable=True");
  }
  return export_as(memory.copy_for(consumers_stream(stream)), layout, max_version, dlpack::kIsCopy);
}

// Describes the tensor in another library's capsule. The capsule is not consumed, so the memory
// lives as long as it does.
nb::tuple describe(nb::handle capsule) {
  const auto* versioned = contents_of<dlpack::Versioned>(capsule.ptr());
  const auto* legacy = contents_of<dlpack::Legacy>(capsule.ptr());
  if (legacy == nullptr && (versioned == nullptr || versioned->major != 1)) {
    fail(ErrorKind::kArgument, "__dlpack__ gave no unused capsule of DLPack 0 or 1");
  }
  const dlpack::Tensor& tensor = legacy != nullptr ? legacy->tensor : versioned->tensor;
  nb::list shape;
  nb::list strides;
  for (int32_t axis = 0; axis < tensor.dimensions; ++axis) {
    shape.append(tensor.shape[axis]);
    if (tensor.strides != nullptr) strides.append(tensor.strides[axis] * (tensor.bits / 8));
  }
  return nb::make_tuple(reinterpret_cast<uintptr_t>(tensor.data) + tensor.byte_offset, shape,
                        strides, nb::make_tuple(tensor.code, tensor.bits, tensor.lanes),
                        legacy == nullptr && (versioned->flags & dlpack::kReadOnly) != 0);
}

}  // namespace

// DLPack before 1.0 has no read-only flag. It is offered for read-only memory all the same, since
// refusing it would shut out JAX.
nb::object export_as(Memory::Reference buffer, const ArrayLayout& layout,
                     std::optional<Pair> max_version, uint64_t flags) {
  const void* address = buffer->data();
  if (!is_versioned(max_version)) return legacy_capsule(address, layout, std::move(buffer));
  return capsule_of<dlpack::Versioned>(address,
                                       {std::move(buffer), layout, {.major = 1, .flags = flags}});
}

std::optional<void*> consumers_stream(nb::handle stream) {
  int64_t number = 0;
  if (nb::try_cast(stream, number) && number == -1) return std::nullopt;
  return stream_of(stream).value_or(kDefaultStream);
}

nb::object legacy_capsule(const void* address, const ArrayLayout& layout,
                          std::shared_ptr<void> owner) {
  return capsule_of<dlpack::Legacy>(address, {std::move(owner), layout});
}

void bind_dlpack(nb::module_& module, nb::class_<Memory>& type) {
  module.def("describe_capsule", describe);
  type.def("__dlpack__", to_dlpack, nb::kw_only(), "stream"_a = nb::none(),
           "max_version"_a = nb::none(), "dl_device"_a = nb::none(), "copy"_a = nb::none(),
           "A DLPack capsule. `stream` is ordered after the GPU work that may use the memory.")
      .def(
          "__dlpack_device__",
          [](const Memory& self) { return dlpack_device(array_layout_of(self).device); },
          "DLPack's type and number of the device.")
      .def("torch", to_torch, "As `torch.from_dlpack(self)`, and sooner for a new frame or slot.");
}

}  // namespace cuvis_cuda::python
