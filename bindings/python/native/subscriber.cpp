#include <nanobind/stl/optional.h>

#include <thread>

#include "channel_end.hpp"
#include "spare_tensors.hpp"

namespace cuvis_cuda::python {
namespace {

using namespace nb::literals;
using std::chrono::milliseconds;

// The seconds for which a receive retries while the quota is full. JAX releases a frame only when
// its asynchronous work has finished.
constexpr double kQuotaRetrySeconds = 2;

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
  bool follows;
  std::shared_ptr<const BoundStream> stream;
  std::shared_ptr<const ArrayLayout> layout = {};  // once it is known to be that of every frame
  std::shared_ptr<SpareTensors> spares = std::make_shared<SpareTensors>();

  nb::object wait_for_frame(Seconds timeout) {
    if (const auto kept = spares; kept && layout) kept->replenish(*layout);
    nb::object frame = wait_for_memory(
        timeout, Memory({}, Memory::Kind::kFrame, {.stream = stream}), receive_within);
    Memory& memory = *nb::inst_ptr<Memory>(frame);
    memory.set_frame_cache(cache_for(*memory.get()));
    return frame;
  }

  // The frames of one publisher have one layout and a few addresses. But a window may be shorter
  // than the last, or a copy, and may start at any line; and a successor has slots of its own.
  FrameCache cache_for(const Buffer& frame) {
    if (!layout) {
      auto own = std::make_shared<const ArrayLayout>(frame);
      if (follows || frame_info(frame).is_window) return {std::move(own), {}};
      layout = std::move(own);
    }
    return {layout, spares};
  }

  // The spare tensors are dropped first, while the memory that they point to is still mapped.
  void close() {
    spares = nullptr;
    free_handle();
    stream = nullptr;
  }
};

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

// The library's wait calls the progress callback, which lets Ctrl-C end it. So one attempt does.
Memory mean_of_frames(const SubscriberEnd& self, uint64_t count, Seconds timeout) {
  const Timeout limit = timeout ? Timeout(Deadline(timeout).remaining()) : std::nullopt;
  restart_signal_timer();
  return Memory(self.wait(std::nullopt, [&](const Subscriber& subscriber, milliseconds) {
    try {
      return receive_mean(subscriber, count, limit, relay_progress(Py_None));
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kTimeout) throw FinalTimeout(error);
      throw;
    }
  }));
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

void subscribe(SubscriberEnd* self, const std::string& name, int policy, uint32_t quota,
               bool read_only, bool writable, bool spin, std::optional<int> device, Seconds timeout,
               Seconds wait, uint32_t window, uint32_t step, bool partial, bool follow,
               nb::handle stream, nb::object stream_owner, nb::type_object frame_type) {
  SubscriberOptions options{.policy = Policy{policy},
                            .quota = quota,
                            .read_only = read_only,
                            .spin = spin,
                            .device = device,
                            .timeout = Deadline(timeout).remaining(),
                            .writable = writable,
                            .window = window,
                            .step = step,
                            .partial = partial,
                            .follow = follow};
  if (wait) options.wait = Deadline(wait).remaining();
  std::shared_ptr<const BoundStream> bound;
  if (const auto address = stream_of(stream)) {
    bound = std::make_shared<const BoundStream>(*address, std::move(stream_owner));
    options.stream = bound->get();
  }
  wait_until_publisher_answers(name, timeout);
  Subscriber subscriber = without_gil([&] { return Subscriber(name, options); });
  new (self)
      SubscriberEnd{{std::move(subscriber), std::move(frame_type)}, follow, std::move(bound)};
}

}  // namespace

void bind_subscriber(nb::module_& module) {
  module.attr("QUOTA_RETRY_SECONDS") = kQuotaRetrySeconds;
  bind_end<SubscriberEnd>(module, "Subscriber")
      .def("__init__", subscribe, "name"_a, "policy"_a, "quota"_a, "read_only"_a, "writable"_a,
           "spin"_a, "device"_a.none(), "timeout"_a.none(), "wait"_a.none(), "window"_a, "step"_a,
           "partial"_a, "follow"_a, "stream"_a.none(), "stream_owner"_a.none(), "frame_type"_a)
      .def("_counters",
           [](const SubscriberEnd& self) {
             const SubscriberCounters found = self.open().counters();
             return nb::make_tuple(found.received, found.skipped, found.missed, found.restarts);
           })
      .def("_state",
           [](const SubscriberEnd& self) { return static_cast<int>(self.open().state()); })
      .def("receive", receive, "timeout"_a = nb::none(),
           "The next frame. After the channel's last it raises ClosedError, which is a\n"
           "PublisherDiedError if the publisher was killed or crashed.")
      .def("__next__", next_frame)
      .def("_receive_mean", mean_of_frames, "count"_a, "timeout"_a.none())
      .def(
          "fileno", [](const SubscriberEnd& self) { return self.open().fd(); },
          "A file descriptor that is readable while `receive` would not wait.");
}

}  // namespace cuvis_cuda::python
