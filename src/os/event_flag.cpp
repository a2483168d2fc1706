#include "os/event_flag.hpp"

#include <sys/eventfd.h>

#include "os/system_error.hpp"

namespace cuvis_cuda::impl {

EventFlag::EventFlag()
    : descriptor_(FileDescriptor::from([] { return eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK); })) {
  if (!descriptor_) fail_system("cannot create an event file");
}

void EventFlag::raise() const { eventfd_write(fd(), 1); }

void EventFlag::lower() const {
  eventfd_t raises = 0;
  eventfd_read(fd(), &raises);
}

}  // namespace cuvis_cuda::impl
