#include "spare_tensors.hpp"

#include <algorithm>

#include "interpreter.hpp"
#include "protection.hpp"

namespace cuvis_cuda::python {
namespace {

nb::object torch_from_dlpack(nb::handle source) {
  return in_python([&] {
    // The static has no initializer, since its guard lock would be held across the import. An
    // import releases the GIL, so another thread could take the GIL and then wait for that lock: a
    // deadlock.
    static constinit nb::handle function;
    if (!function.is_valid()) {
      function = nb::getattr(nb::module_::import_("torch"), "from_dlpack").release();
    }
    return function(source);
  });
}

// Makes a tensor without stream synchronization, for idle memory. Given a capsule, PyTorch skips
// asking for the device and looking up its current stream.
nb::object unordered_tensor(Memory& memory) {
  const Memory::Reference buffer = memory.lend();
  return torch_from_dlpack(legacy_capsule(buffer->data(), array_layout_of(memory), buffer));
}

}  // namespace

nb::object SpareTensors::take(Memory& frame) {
  const void* address = frame.get()->data();
  const auto found = std::ranges::find(spares_, address, &Spare::address);
  if (found == spares_.end()) {
    nb::object tensor = unordered_tensor(frame);
    wanted_.push_back(address);
    return tensor;
  }
  wanted_.push_back(address);
  Spare spare = std::move(*found);
  spares_.erase(found);
  *spare.frame = frame.lend();
  return std::move(spare.tensor);
}

// PyTorch may release the GIL, and other threads may then change the lists, so no iterator is kept
// across its call.
void SpareTensors::replenish(const ArrayLayout& layout) {
  while (!wanted_.empty()) {
    const void* address = wanted_.back();
    wanted_.pop_back();
    auto frame = std::make_shared<Memory::Reference>();
    nb::object tensor = torch_from_dlpack(legacy_capsule(address, layout, frame));
    spares_.push_back({address, std::move(frame), std::move(tensor)});
  }
}

nb::object to_torch(nb::pointer_and_handle<Memory> memory) {
  // A bound frame has to learn PyTorch's current stream, which only the whole protocol tells it.
  if (!memory.p->is_idle() || memory.p->is_bound() ||
      must_lend_a_copy(*memory.p, array_layout_of(*memory.p), ReadOnlyFlag::kDropped)) {
    return torch_from_dlpack(memory.h);
  }
  const auto spares = memory.p->frame_cache().spares.lock();
  return spares ? spares->take(*memory.p) : unordered_tensor(*memory.p);
}

}  // namespace cuvis_cuda::python
