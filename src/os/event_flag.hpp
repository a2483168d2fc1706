#pragma once

#include "os/file_descriptor.hpp"

namespace cuvis_cuda::impl {

// A flag that poll() can wait for: an eventfd that is readable while the flag is raised.
class EventFlag {
 public:
  EventFlag();

  void raise() const;
  void lower() const;
  int fd() const { return descriptor_.get(); }

 private:
  FileDescriptor descriptor_;
};

}  // namespace cuvis_cuda::impl
