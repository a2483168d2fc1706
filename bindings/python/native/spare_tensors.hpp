#pragma once

#include <vector>

#include "views.hpp"

namespace cuvis_cuda::python {

// PyTorch tensors for one subscriber's slots, made before it waits. After a sleep the caches are
// cold, and making one takes longer than all the rest of a frame's way.
//
// A spare keeps nothing alive and no one sees it. Each is handed out once, and then keeps its
// frame as any tensor does. Only a thread with the GIL touches them.
class SpareTensors {
 public:
  // For a frame on which no GPU work is pending. Its slot gets a spare for the next time.
  nb::object take(Memory& frame);
  void replenish(const Elements& elements);

 private:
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
