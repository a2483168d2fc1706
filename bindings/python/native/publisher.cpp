#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include <span>

#include "channel_end.hpp"
#include "publish_request.hpp"

namespace cuvis_cuda::python {
namespace {

using namespace nb::literals;
using std::chrono::milliseconds;
using Shape = std::vector<Py_ssize_t>;
using Images = std::vector<std::pair<std::string, Memory*>>;

// Which NumPy arrays a channel takes as they are.
struct ArrayForm {
  nb::type_object array_type;
  std::string element_code;   // the struct module's
  std::vector<Shape> shapes;  // of one frame or line
  bool is_of_lines;

  // The frames or lines in an array of this shape, or nullopt if it does not fit.
  std::optional<uint64_t> count_in(std::span<const Py_ssize_t> shape) const {
    const auto is_one = [&](std::span<const Py_ssize_t> axes) {
      return std::ranges::any_of(shapes,
                                 [&](const Shape& one) { return std::ranges::equal(one, axes); });
    };
    if (is_one(shape)) return 1;
    if (is_of_lines && !shape.empty() && is_one(shape.subspan(1))) return shape.front();
    return std::nullopt;
  }
};

// Holds the memory of a NumPy array without gaps, through Python's buffer protocol.
class HeldArray {
 public:
  explicit HeldArray(nb::handle array)
      : is_held_(PyObject_GetBuffer(array.ptr(), &view_, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) == 0) {
    if (!is_held_) PyErr_Clear();
  }
  HeldArray(const HeldArray&) = delete;
  HeldArray& operator=(const HeldArray&) = delete;
  ~HeldArray() {
    if (is_held_) PyBuffer_Release(&view_);
  }

  // As ArrayForm::count_in(), but also nullopt for an array with gaps or of another type.
  std::optional<uint64_t> count_for(const ArrayForm& form) const {
    if (!is_held_ || form.element_code != view_.format) return std::nullopt;
    return form.count_in({view_.shape, static_cast<size_t>(view_.ndim)});
  }
  uintptr_t address() const { return reinterpret_cast<uintptr_t>(view_.buf); }
  uint64_t size() const { return static_cast<uint64_t>(view_.len); }

 private:
  Py_buffer view_{};
  bool is_held_;
};

// The native base class of cuvis_cuda.Publisher. `stream` is for the calls that name none.
struct PublisherEnd : ChannelEnd<Publisher> {
  Stream stream;
  ArrayForm form;

  void close() { free_handle(); }

  PublishOptions options_for(const PublishRequest& request, uint64_t lines) const {
    return request.options_for(form.is_of_lines ? std::optional(lines) : std::nullopt);
  }

  // Calls `publish` with the publisher, the options and a limit, until it does not time out.
  // Without a timeout each attempt continues a block of lines where the last one stopped, so the
  // block may be longer than the ring. With one, each attempt publishes all lines or none.
  template <class Publish>
  void send(PublishOptions options, Seconds timeout, Publish publish) const {
    uint64_t lines_done = 0;
    if (form.is_of_lines && !timeout) options.lines_done = &lines_done;
    wait(timeout, [&](const Publisher& publisher, milliseconds limit) {
      publish(publisher, options, limit);
    });
  }
};

void publish_slot(const PublisherEnd& self, Memory& slot, bool complete, std::optional<void*> named,
                  const PublishRequest& request) {
  PublishOptions options = request.options_for(std::nullopt);
  options.complete = complete || (slot.is_idle() && !named) || self.stream.device() == kHostDevice;
  if (!options.complete) {
    options.stream = named.value_or(self.stream.get());
    if (!named) slot.order_before(options.stream);
  }
  self.open().publish(*slot.get(), options);
  slot.close();
}

void publish_from(const PublisherEnd& self, uintptr_t source, uint64_t size, uint64_t lines,
                  uintptr_t stream, bool waits, const PublishRequest& request) {
  PublishOptions options = self.options_for(request, lines);
  options.stream = reinterpret_cast<void*>(stream);
  options.async = !waits;
  self.send(std::move(options), request.timeout(),
            [&](const Publisher& publisher, const PublishOptions& given, milliseconds limit) {
              publisher.publish_from(reinterpret_cast<const void*>(source), size, given, limit);
            });
}

// Returns false, having done nothing, unless `data` is a NumPy array that fits as it is. This is
// the path of a camera's loop, so it runs no Python code.
bool publish_array(const PublisherEnd& self, nb::handle data, nb::handle stream,
                   const PublishRequest& request) {
  if (!nb::isinstance(data, self.form.array_type)) return false;
  const HeldArray array(data);
  const auto count = array.count_for(self.form);
  if (!count) return false;
  const auto on = reinterpret_cast<uintptr_t>(stream_of(stream).value_or(self.stream.get()));
  publish_from(self, array.address(), array.size(), *count, on, true, request);
  return true;
}

// Orders the options' stream after the work on an image, and returns its buffer for the copy.
Memory::Reference source_for(const PublishOptions& options, Memory& image) {
  image.order_before(options.stream);
  return options.async ? image.expose_on(options.stream) : image.get();
}

// Publishes a copy of an image on the host or the channel's GPU. The library checks that it fits
// the channel.
void publish_image(const PublisherEnd& self, Memory& image, std::optional<void*> named,
                   const PublishRequest& request) {
  PublishOptions options = self.options_for(request, image.get()->geometry().height);
  options.stream = named.value_or(self.stream.get());
  options.async = named && image.get()->device() != kHostDevice;
  const Memory::Reference source = source_for(options, image);
  self.send(std::move(options), request.timeout(),
            [&](const Publisher& publisher, const PublishOptions& given, milliseconds limit) {
              publisher.publish_image(*source, given, limit);
            });
}

// As publish_image(), for several images by key.
void publish_images(const PublisherEnd& self, const Images& images, nb::handle stream,
                    const PublishRequest& request) {
  const auto named = stream_of(stream);
  PublishOptions options = request.options_for(std::nullopt);
  options.stream = named.value_or(self.stream.get());
  options.async = named && std::ranges::all_of(images, [&](const auto& entry) {
                    return entry.second->get()->device() == self.stream.device();
                  });
  std::vector<Memory::Reference> sources;
  const Measurement measurement = Measurement::create();
  for (const auto& [key, image] : images) {
    measurement.put(key, *sources.emplace_back(source_for(options, *image)));
  }
  self.send(std::move(options), request.timeout(),
            [&](const Publisher& publisher, const PublishOptions& given, milliseconds limit) {
              publisher.publish_measurement(measurement, given, limit);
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
             nb::handle stream, nb::handle timestamp_ns, nb::bytes user_data, nb::handle metadata,
             nb::handle missed, Seconds timeout) {
  const PublisherEnd& writer = *self.p;
  Metadata keys;
  if (!metadata.is_none()) {
    keys = in_python([&] { return nb::cast<Metadata>(self.h.attr("_entries_of")(metadata)); });
  }
  const PublishRequest request(timestamp_ns, std::move(user_data), std::move(keys), missed,
                               timeout);
  Memory* memory = memory_in(writer, data);
  const bool is_slot = memory != nullptr && memory->kind() == Memory::Kind::kSlot;
  if (is_slot && writer.form.is_of_lines) {
    // A line's slot is copied into the ring, and only this way can the wait for room be
    // interrupted.
    publish_image(writer, *memory, stream_of(stream), request);
    memory->close(stream_of(stream));
  } else if (is_slot) {
    publish_slot(writer, *memory, complete, stream.is_none() ? std::nullopt : stream_of(stream),
                 request);
  } else if (memory != nullptr && is_image_on_host_or_own_gpu(writer, *memory->get())) {
    publish_image(writer, *memory, stream_of(stream), request);
  } else if (!publish_array(writer, data, stream, request)) {
    in_python([&] {
      self.h.attr("_publish_copy")(data, stream, nb::cast(request, nb::rv_policy::copy));
    });
  }
}

nb::object acquire(const PublisherEnd& self, Seconds timeout) {
  return self.wait_for_memory(timeout, Memory({}, Memory::Kind::kSlot),
                              std::mem_fn(&Publisher::acquire));
}

// `frame` is the Description of each frame, or the Images that each frame is like.
void create_publisher(PublisherEnd* self, const std::string& name, int device, nb::handle frame,
                      const ArrayForm& form, uint32_t slots, int backend, bool live,
                      nb::handle plan, nb::type_object slot_type) {
  const auto conversion = plan.is_none() ? nullptr : conversion_in(plan);
  const PublisherOptions options{slots, Backend{backend}, live, conversion.get()};
  Publisher publisher;
  if (nb::isinstance<Description>(frame)) {
    const auto& description = nb::cast<const Description&>(frame);
    publisher = without_gil([&] { return Publisher(name, device, description, options); });
  } else {
    const Measurement model = Measurement::create();
    for (const auto& [key, image] : nb::cast<Images>(frame)) model.put(key, *image->get());
    publisher = without_gil([&] { return Publisher::like(name, device, model, options); });
  }
  new (self) PublisherEnd{{std::move(publisher), std::move(slot_type)}, Stream(device), form};
}

}  // namespace

void bind_publisher(nb::module_& module) {
  const nb::class_<PublishRequest> request_type(module, "PublishRequest");
  nb::class_<ArrayForm>(module, "ArrayForm")
      .def(nb::init<nb::type_object, std::string, std::vector<Shape>, bool>())
      .def("count_in",
           [](const ArrayForm& self, const Shape& shape) { return self.count_in(shape); });
  bind_end<PublisherEnd>(module, "Publisher")
      .def("__init__", create_publisher, "name"_a, "device"_a, "frame"_a, "form"_a, "slots"_a,
           "backend"_a, "live"_a, "plan"_a.none(), "slot_type"_a)
      .def("_info", [](const PublisherEnd& self) { return info_as_tuple(self.open().info()); })
      .def("_stream",
           [](const PublisherEnd& self) { return reinterpret_cast<uintptr_t>(self.stream.get()); })
      .def("_publish_from", publish_from)
      .def("_publish_images", publish_images, "images"_a, "stream"_a.none(), "request"_a)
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
           "metadata"_a = nb::none(), "missed"_a = 0, "timeout"_a = nb::none(),
           "Publishes an acquired slot as it is, or a copy of an image, array or tensor.\n\n"
           "A slot arrives once this process's GPU work so far has ended: that on `stream` alone\n"
           "if one is named, and none if the slot is `complete`. The call does not wait.\n\n"
           "A copy waits up to `timeout` for a slot, and `data` may be reused on return. From GPU\n"
           "memory with a `stream` it is only enqueued there, and `data` is kept until it has "
           "run.\n\n"
           "A line channel takes one line, or a block of lines along a first axis. With a\n"
           "`timeout`, a block is published whole or not at all. A line's slot is copied too. A\n"
           "channel of measurements takes a mapping from its keys to images, arrays or tensors.\n\n"
           "`timestamp_ns` is by any clock, and by default the time of publishing; a block may "
           "have\n"
           "one for each line. `metadata` holds header keys of this frame alone. `missed` counts\n"
           "the frames or lines that were lost just before this one, as by the camera.");
}

}  // namespace cuvis_cuda::python
