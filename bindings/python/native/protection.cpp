#include "protection.hpp"

#include <nanobind/stl/pair.h>

namespace cuvis_cuda::python {
namespace {

bool is_pytorch_imported() {
  return PyDict_GetItemString(PyImport_GetModuleDict(), "torch") != nullptr;
}

// The `data` of an array interface: an address, and whether it is read-only.
std::pair<uintptr_t, bool> data_of_array_interface(Memory& memory) {
  memory.order_before(nullptr);
  const ArrayLayout layout = array_layout_of(memory);
  const Buffer& lent = memory.keep_until_destroyed(lend_to_array(memory));
  // PyTorch refuses a GPU array that is flagged read-only. The flag is left off where no write can
  // reach another process, because the mapping is write-protected or the array is a copy.
  const bool is_harmless = layout.device != kHostDevice &&
                           (layout.info.write_protected || is_protected_frame(memory, layout));
  return {reinterpret_cast<uintptr_t>(lent.data()), memory.is_read_only() && !is_harmless};
}

}  // namespace

bool is_protected_frame(const Memory& memory, const ArrayLayout& layout) {
  return layout.info.read_only &&
         (layout.info.origin == Origin::kSlot || memory.traits().is_imported_frame);
}

bool must_lend_a_copy(const Memory& memory, const ArrayLayout& layout, ReadOnlyFlag flag) {
  if (!is_protected_frame(memory, layout)) return false;
  // No GPU framework has read-only arrays, so only a write-protected mapping can be lent.
  if (layout.device != kHostDevice) return !layout.info.write_protected;
  // PyTorch ignores the read-only flag, even that of a NumPy array, and no protocol tells who the
  // consumer is. So the frame is copied whenever PyTorch is loaded.
  return flag == ReadOnlyFlag::kDropped || is_pytorch_imported();
}

Memory::Reference lend_to_array(Memory& memory) {
  return must_lend_a_copy(memory, array_layout_of(memory), ReadOnlyFlag::kPassedOn)
             ? memory.copy_for_arrays()
             : memory.lend(kDefaultStream);
}

void bind_protection(nb::class_<Memory>& type) {
  type.def("_data_of_array_interface", data_of_array_interface)
      .def("_was_opened_read_only", [](const Memory& self) {
        const ArrayLayout layout = array_layout_of(self);
        return layout.info.read_only && !is_protected_frame(self, layout);
      });
}

}  // namespace cuvis_cuda::python
