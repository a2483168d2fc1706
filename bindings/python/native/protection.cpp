#include "protection.hpp"

#include <nanobind/stl/pair.h>

namespace cuvis_cuda::python {
namespace {

bool is_pytorch_imported() {
  return PyDict_GetItemString(PyImport_GetModuleDict(), "torch") != nullptr;
}

// The `data` of an array interface: an address, and whether it is read-only.
std::pair<uintptr_t, bool> data_of_array_interface(Memory& memory) {
  memory.precede(nullptr);
  const Elements elements = elements_of(memory);
  const Buffer& lent = memory.keep_until_destroyed(lend_to_array(memory));
  // PyTorch refuses a GPU array that says so, and no write to these can reach another process.
  const bool is_harmless = elements.device != kHostDevice &&
                           (elements.info.write_protected || is_protected_frame(memory, elements));
  return {reinterpret_cast<uintptr_t>(lent.data()), memory.is_read_only() && !is_harmless};
}

}  // namespace

bool is_protected_frame(const Memory& memory, const Elements& elements) {
  return elements.info.read_only &&
         (elements.info.origin == Origin::kSlot || memory.is_imported_frame());
}

bool must_lend_a_copy(const Memory& memory, const Elements& elements, ReadOnlyFlag flag) {
  if (!is_protected_frame(memory, elements)) return false;
  // No framework for GPUs has read-only arrays.
  if (elements.device != kHostDevice) return !elements.info.write_protected;
  // No protocol names its consumer, and PyTorch ignores the flag of a NumPy array too.
  return flag == ReadOnlyFlag::kDropped || is_pytorch_imported();
}

Memory::Reference lend_to_array(Memory& memory) {
  return must_lend_a_copy(memory, elements_of(memory), ReadOnlyFlag::kPassedOn)
             ? memory.copy_for_arrays()
             : memory.lend();
}

void bind_protection(nb::class_<Memory>& type) {
  type.def("_data_of_array_interface", data_of_array_interface)
      .def("_was_opened_read_only", [](const Memory& self) {
        const Elements elements = elements_of(self);
        return elements.info.read_only && !is_protected_frame(self, elements);
      });
}

}  // namespace cuvis_cuda::python
