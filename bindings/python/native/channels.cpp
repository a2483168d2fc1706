#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include <thread>

#include "interpreter.hpp"
#include "spare_tensors.hpp"

// Publishing and receiving are native, so that no Python code runs between a publish and the
// frame's arrival.
namespace cuvis_cuda::python {
namespace {

using namespace nb::literals;
using std::chrono::milliseconds;

// The seconds for which a receive retries while the quota is full. JAX releases a frame only when
// its asynchronous work has finished.
constexpr double kQuotaRetrySeconds = 2;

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
      return interruptibly(timeout, kSignalInterval,
                           [&](milliseconds limit) { return attempt(borrowed, limit); });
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

// The native base class of cuvis_cuda.Publisher. `stream` is for the calls that name none.
struct PublisherEnd : ChannelEnd<Publisher> {
  Stream stream;

  void close() { free_handle(); }
};

// One attempt at a receive. A failed subscriber times out for good, so it must not be retried.
Buffer receive_within(const Subscriber& subscriber, milliseconds limit) try {
  return subscriber.receive(limit);
} catch (const Error& error) {
  if (error.kind() != ErrorKind::kTimeout || subscriber.state() != SubscriberState::kFailed) throw;
  // The failure may have come just after the timeout. Another receive gives its own message.
  try {
    return subscriber.receive(milliseconds(0));
  } catch (const Error& failure) {
    throw FinalTimeout(failure);
  }
}

// The native base class of cuvis_cuda.Subscriber.
struct SubscriberEnd : ChannelEnd<Subscriber> {
  std::shared_ptr<const ArrayLayout> layout = {};  // of every frame, once one has come
  std::shared_ptr<SpareTensors> spares = std::make_shared<SpareTensors>();

  nb::object wait_for_frame(Seconds timeout) {
    if (const auto kept = spares; kept && layout) kept->replenish(*layout);
    nb::object frame = wait_for_memory(timeout, Memory({}, Memory::Kind::kFrame, {layout, spares}),
                                       receive_within);
    if (!layout) layout = std::make_shared<ArrayLayout>(*nb::inst_ptr<Memory>(frame)->get());
    return frame;
  }

  // The spare tensors are dropped first, while the memory that they point to is still mapped.
  void close() {
    spares = nullptr;
    free_handle();
  }
};

using Timestamp = std::optional<uint64_t>;

// The options point into `user_data`, which must outlive them.
PublishOptions options_of(Timestamp timestamp_ns, const nb::bytes& user_data) {
  return {.timestamp_ns = timestamp_ns, .user_data = {user_data.c_str(), user_data.size()}};
}

void publish_slot(const PublisherEnd& self, Memory& slot, bool complete, std::optional<void*> named,
                  PublishOptions options) {
  options.complete = complete || (slot.is_idle() && !named) || self.stream.device() == kHostDevice;
  if (!options.complete) {
    options.stream = named.value_or(self.stream.get());
    if (!named) slot.order_before(options.stream);
  }
  self.open().publish(*slot.get(), options);
  slot.close();
}

void publish_from(const PublisherEnd& self, uintptr_t source, uint64_t size, uintptr_t stream,
                  bool waits, Timestamp timestamp_ns, const nb::bytes& user_data, Seconds timeout) {
  PublishOptions options = options_of(timestamp_ns, user_data);
  options.stream = reinterpret_cast<void*>(stream);
  options.async = !waits;
  self.wait(timeout, [&](const Publisher& publisher, milliseconds limit) {
    publisher.publish_from(reinterpret_cast<const void*>(source), size, options, limit);
  });
}

// Publishes a copy of an image on the host or the channel's GPU. The library checks that it fits
// the channel.
void publish_image(const PublisherEnd& self, Memory& image, std::optional<void*> named,
                   PublishOptions options, Seconds timeout) {
  const bool is_on_gpu = image.get()->device() != kHostDevice;
  options.stream = named.value_or(self.stream.get());
  options.async = named && is_on_gpu;
  image.order_before(options.stream);
  const Memory::Reference source = options.async ? image.expose() : image.get();
  self.wait(timeout, [&](const Publisher& publisher, milliseconds limit) {
    publisher.publish_image(*source, options, limit);
  });
}

bool is_image_on_host_or_own_gpu(const PublisherEnd& self, const Buffer& buffer) {
  return buffer.info().is_image &&
         (buffer.device() == self.stream.device() || buffer.device() == kHostDevice);
}

// Returns null unless `data` is a Memory. The usual case, a slot, is recognized by its exact type,
// which avoids nanobind's type lookup.
Memory* memory_in(const PublisherEnd& self, nb::handle data) {
  if (data.type().is(self.memory_type) && nb::inst_ready(data)) return nb::inst_ptr<Memory>(data);
  return nb::isinstance<Memory>(data) ? nb::cast<Memory*>(data) : nullptr;
}

void publish(nb::pointer_and_handle<PublisherEnd> self, nb::handle data, bool complete,
             nb::handle stream, Timestamp timestamp_ns, const nb::bytes& user_data,
             Seconds timeout) {
  const PublisherEnd& writer = *self.p;
  Memory* memory = memory_in(writer, data);
  if (memory != nullptr && memory->kind() == Memory::Kind::kSlot) {
    publish_slot(writer, *memory, complete, stream.is_none() ? std::nullopt : stream_of(stream),
                 options_of(timestamp_ns, user_data));
  } else if (memory != nullptr && is_image_on_host_or_own_gpu(writer, *memory->get())) {
    publish_image(writer, *memory, stream_of(stream), options_of(timestamp_ns, user_data), timeout);
  } else {
    in_python(
        [&] { self.h.attr("_publish_copy")(data, stream, timestamp_ns, user_data, timeout); });
  }
}

nb::object acquire(const PublisherEnd& self, Seconds timeout) {
  return self.wait_for_memory(timeout, Memory({}, Memory::Kind::kSlot),
                              std::mem_fn(&Publisher::acquire));
}

nb::object receive(SubscriberEnd& self, Seconds timeout) {
  const Deadline deadline(timeout);
  const Deadline retry_deadline(std::min(timeout.value_or(kQuotaRetrySeconds), kQuotaRetrySeconds));
  while (true) {
    try {
      return self.wait_for_frame(timeout);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kLimit || retry_deadline.remaining().count() == 0) throw;
    }
    without_gil([] { std::this_thread::sleep_for(std::chrono::microseconds(100)); });
    check_signals();
    if (timeout) timeout = std::chrono::duration<double>(deadline.remaining()).count();
  }
}

nb::object next_frame(SubscriberEnd& self) {
  try {
    return receive(self, std::nullopt);
  } catch (const PublisherDied&) {
    throw;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kClosed || !self.owner) throw nb::stop_iteration();
    throw;
  }
}

ChannelInfo query_channel(const std::string& name, Seconds timeout) {
  return interruptibly(timeout, kRequestInterval, [&](milliseconds limit) {
    return channel_info(name, std::max(limit, milliseconds(1)));  // 0 would mean the default
  });
}

// Waits, interruptibly, until a publisher that is stopped (by a signal or a debugger) answers.
// Subscribing itself cannot be split into short attempts, since the publisher would briefly count
// each as a subscriber.
void wait_until_publisher_answers(const std::string& name, Seconds timeout) {
  try {
    query_channel(name, timeout);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kTimeout) throw;
  }
}

nb::tuple info_as_tuple(const ChannelInfo& info) {
  return nb::make_tuple(as_tuple(info.geometry), info.device, static_cast<int>(info.backend),
                        info.slots, info.slots_needed, info.subscribers, info.pid, info.published);
}

template <class Self>
nb::class_<Self> bind_end(nb::module_& module, const char* name) {
  return nb::class_<Self>(module, name)
      .def("_close", [](Self& self) { self.close(); })
      .def_prop_ro(
          "closed", [](const Self& self) { return !self.owner; }, "Whether this end is closed.");
}

void bind_publisher(nb::module_& module) {
  bind_end<PublisherEnd>(module, "Publisher")
      .def("__init__",
           [](PublisherEnd* self, const std::string& name, int device,
              const Description& description, uint32_t slots, int backend,
              nb::type_object slot_type) {
             Publisher publisher = without_gil(
                 [&] { return Publisher(name, device, description, {slots, Backend{backend}}); });
             new (self) PublisherEnd{{std::move(publisher), std::move(slot_type)}, Stream(device)};
           })
      .def("_info", [](const PublisherEnd& self) { return info_as_tuple(self.open().info()); })
      .def("_stream",
           [](const PublisherEnd& self) { return reinterpret_cast<uintptr_t>(self.stream.get()); })
      .def("_publish_from", publish_from, "source"_a, "size"_a, "stream"_a, "waits"_a,
           "timestamp_ns"_a.none(), "user_data"_a, "timeout"_a.none())
      .def(
          "wait_for_subscribers",
          [](const PublisherEnd& self, uint32_t count, Seconds timeout) {
            self.wait(timeout, [&](const Publisher& publisher, milliseconds limit) {
              publisher.wait_for_subscribers(count, limit);
            });
          },
          "count"_a = 1, "timeout"_a = nb::none(), "Waits until `count` subscribers are attached.")
      .def("acquire", acquire, "timeout"_a = nb::none(),
           "A slot to compute into and publish. Closing it instead gives it back.")
      .def("publish", publish, "data"_a.none(), nb::kw_only(), "complete"_a = false,
           "stream"_a = nb::none(), "timestamp_ns"_a = nb::none(), "user_data"_a = nb::bytes(""),
           "timeout"_a = nb::none(),
           "Publishes an acquired slot as it is, or a copy of an image, array or tensor.\n\n"
           "A slot arrives once this process's GPU work so far has ended: that on `stream` alone\n"
           "if one is named, and none if the slot is `complete`. The call does not wait.\n\n"
           "A copy waits up to `timeout` for a slot, and has been made on return. From GPU memory\n"
           "with a `stream` it is only enqueued there, and `data` is kept until it has run.\n\n"
           "`timestamp_ns` is by any clock, and by default the time of publishing.");
}

void bind_subscriber(nb::module_& module) {
  bind_end<SubscriberEnd>(module, "Subscriber")
      .def(
          "__init__",
          [](SubscriberEnd* self, const std::string& name, int policy, uint32_t quota,
             bool read_only, bool writable, bool spin, std::optional<int> device, Seconds timeout,
             Seconds wait, nb::type_object frame_type) {
            SubscriberOptions options{.policy = Policy{policy},
                                      .quota = quota,
                                      .read_only = read_only,
                                      .spin = spin,
                                      .device = device,
                                      .timeout = Deadline(timeout).remaining(),
                                      .writable = writable};
            if (wait) options.wait = Deadline(wait).remaining();
            wait_until_publisher_answers(name, timeout);
            Subscriber subscriber = without_gil([&] { return Subscriber(name, options); });
            new (self) SubscriberEnd{{std::move(subscriber), std::move(frame_type)}};
          },
          "name"_a, "policy"_a, "quota"_a, "read_only"_a, "writable"_a, "spin"_a, "device"_a.none(),
          "timeout"_a.none(), "wait"_a.none(), "frame_type"_a)
      .def("_state",
           [](const SubscriberEnd& self) { return static_cast<int>(self.open().state()); })
      .def("receive", receive, "timeout"_a = nb::none(),
           "The next frame. After the channel's last it raises ClosedError, which is a\n"
           "PublisherDiedError if the publisher was killed or crashed.")
      .def("__next__", next_frame)
      .def(
          "fileno", [](const SubscriberEnd& self) { return self.open().fd(); },
          "A file descriptor that is readable while `receive` would not wait.");
}

}  // namespace

void bind_channels(nb::module_& module) {
  bind_publisher(module);
  bind_subscriber(module);
  module.attr("QUOTA_RETRY_SECONDS") = kQuotaRetrySeconds;
  module.def("channel_names", channel_names, nb::call_guard<GilReleased>());
  module.def(
      "channel_info",
      [](const std::string& name, Seconds timeout) {
        return info_as_tuple(query_channel(name, timeout));
      },
      "name"_a, "timeout"_a.none());
}

}  // namespace cuvis_cuda::python
