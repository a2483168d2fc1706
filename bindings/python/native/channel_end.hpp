#pragma once

#include "interpreter.hpp"
#include "memory.hpp"

// Publishing and receiving are native, so that no Python code runs between a publish and the
// frame's arrival.
namespace cuvis_cuda::python {

// What the publisher's and the subscriber's bindings share. Unlike with Closable, closing frees the
// handle at once, which wakes the threads that are waiting in it.
template <class Owner>
struct ChannelEnd {
  Owner owner;
  nb::type_object memory_type;  // the package's Slot or Frame

  static constexpr const char* kWhat =
      std::is_same_v<Owner, Publisher> ? "publisher" : "subscriber";

  const Owner& open() const {
    if (!owner) fail_as_closed(kWhat);
    return owner;
  }

  // Calls `attempt` through interruptibly(). It passes a non-owning copy of the handle, since
  // another thread may close `owner` while the GIL is released.
  template <class Attempt>
  auto wait(Seconds timeout, Attempt attempt) const {
    struct Borrowed : Owner {
      ~Borrowed() { static_cast<void>(this->release()); }
    };
    const Borrowed borrowed{Owner::adopt(open().get())};
    try {
      return interruptibly(timeout, kSignalInterval, [&](std::chrono::milliseconds limit) {
        return attempt(borrowed, limit);
      });
    } catch (const Error&) {
      if (owner) throw;
      fail(ErrorKind::kClosed, std::string("the ") + kWhat + " was closed during the wait");
    }
  }

  // Waits for a slot or a frame. Its Python object is allocated before the wait, so that the
  // allocation does not add to the frame's latency.
  template <class Attempt>
  nb::object wait_for_memory(Seconds timeout, Memory empty, Attempt attempt) const {
    const Memory::Reference buffer = empty.get();
    nb::object made = nb::inst_alloc(memory_type);
    new (nb::inst_ptr<Memory>(made)) Memory(std::move(empty));
    nb::inst_mark_ready(made);
    *buffer = wait(timeout, attempt);
    return made;
  }

  void free_handle() {
    Owner closing = std::move(owner);
    without_gil([&] { closing.reset(); });
  }
};

template <class Self>
nb::class_<Self> bind_end(nb::module_& module, const char* name) {
  return nb::class_<Self>(module, name)
      .def("_close", [](Self& self) { self.close(); })
      .def_prop_ro(
          "closed", [](const Self& self) { return !self.owner; }, "Whether this end is closed.");
}

void bind_publisher(nb::module_& module);
void bind_subscriber(nb::module_& module);

// Asks a channel's publisher about it, interruptibly.
ChannelInfo query_channel(const std::string& name, Seconds timeout);
nb::tuple info_as_tuple(const ChannelInfo& info);

}  // namespace cuvis_cuda::python
