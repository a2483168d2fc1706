#pragma once

#include <vector>

#include "views.hpp"

namespace cuvis_cuda::python {

// A cache of PyTorch tensors for one subscriber's slots, which are made before it waits. After a
// sleep the CPU's caches are cold, and making a tensor would take longer than the rest of a
// receive.
//
// A spare keeps no frame alive, and user code cannot see it. Each is handed out once, and then
// keeps its frame alive as any tensor does. Only a thread with the GIL may use this class.
class SpareTensors {
 public:
  // Returns a tensor for a frame on which no GPU work is pending, and notes that its slot needs a
  // new spare.
  nb::object take(Memory& frame);
  // Makes the spares that take() has noted.
  void replenish(const ArrayLayout& layout);

 private:
  // A tensor for the slot at `address`. The tensor owns `frame`, which is empty until take().
  struct Spare {
    const void* address;
    std::shared_ptr<Memory::Reference> frame;
    nb::object tensor;
  };

  std::vector<Spare> spares_;
  std::vector<const void*> wanted_;
};

// As torch.from_dlpack(memory).
nb::object to_torch(nb::pointer_and_handle<Memory> memory);

}  // namespace cuvis_cuda::python
