#pragma once

#include "os/file_descriptor.hpp"

namespace cuvis_cuda::impl {

// A file descriptor that is readable while the flag is raised.
class EventFlag {
 public:
  EventFlag();

  void raise() const;
  void lower() const;
  int number() const { return descriptor_.get(); }

 private:
  FileDescriptor descriptor_;
};

}  // namespace cuvis_cuda::impl
