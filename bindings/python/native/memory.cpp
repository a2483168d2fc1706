#include "memory.hpp"

#include "interpreter.hpp"

namespace cuvis_cuda::python {
namespace {

// A tensor may outlive its Memory, so the reference itself keeps the stream that its free fences.
Memory::Reference reference_to(Buffer buffer, std::shared_ptr<const BoundStream> stream) {
  struct Held {
    std::shared_ptr<const BoundStream> stream;
    Buffer buffer;
  };
  const auto held = std::make_shared<Held>(Held{std::move(stream), std::move(buffer)});
  return {held, &held->buffer};
}

}  // namespace

// Only a new frame or slot is known to be idle. Other memory may have a second handle in this
// process, through which kernels could be writing.
Memory::Memory(Buffer buffer, Kind kind, MemoryTraits traits)
    : buffer_(reference_to(std::move(buffer), traits.stream)),
      traits_(std::move(traits)),
      kind_(kind),
      is_idle_(kind != Kind::kPlain) {}

Memory::Reference Memory::get() const {
  if (buffer_) return buffer_;
  if (kind_ == Kind::kSlot) fail(ErrorKind::kHandle, "the slot is closed, or has been published");
  fail_as_closed(kind_ == Kind::kFrame ? "frame" : "image or buffer");
}

Memory::Reference Memory::expose() {
  is_idle_ = false;
  return get();
}

Memory::Reference Memory::expose_on(void* stream) {
  Reference buffer = expose();
  if (!is_bound() || traits_.stream->is(stream)) return buffer;
  return freed_on(stream, buffer->share(), buffer);
}

// A slot needs a second handle, since publishing consumes the first.
Memory::Reference Memory::lend(std::optional<void*> stream) {
  if (kind_ == Kind::kSlot) return std::make_shared<Buffer>(expose()->share());
  return stream ? expose_on(*stream) : expose();
}

// The copy is enqueued on the consumer's stream, so that the host need not wait for it. But the
// copy of a bound frame may also be used on the bound stream, which does not follow the consumer's.
Memory::Reference Memory::copy_for(std::optional<void*> stream) {
  const auto bound = is_bound() ? traits_.stream : nullptr;
  void* on = stream.value_or(bound ? bound->get() : nullptr);
  const bool is_on_another_stream = bound && !bound->is(on);
  const Reference source = expose();
  const GilReleased released;
  Buffer made = copy_frame(*source, on);
  const Reference copy = bound ? freed_on(bound->get(), std::move(made), bound)
                               : std::make_shared<Buffer>(std::move(made));
  if (!stream || is_on_another_stream) cuvis_cuda::synchronize(copy->device(), on);
  return is_on_another_stream ? freed_on(on, copy->share(), copy) : copy;
}

const Buffer& Memory::keep_until_destroyed(Reference loan) {
  if (!lent_) lent_ = std::move(loan);
  return *lent_;
}

Memory::Reference Memory::copy_for_arrays() {
  if (!copy_for_arrays_) copy_for_arrays_ = copy_for(kDefaultStream);
  return copy_for_arrays_;
}

void Memory::synchronize() const {
  const int device = get()->device();
  if (is_idle() || device == kHostDevice) return;
  const auto bound = traits_.stream;
  without_gil(
      [&] { bound ? cuvis_cuda::synchronize(device, bound->get()) : synchronize_all(device); });
}

void Memory::order_before(void* stream) const {
  if (is_idle()) return;
  const int device = get()->device();
  if (!traits_.stream) {
    if (device != kHostDevice) without_gil([&] { follow_all(device, stream); });
  } else if (!traits_.stream->is(stream)) {
    synchronize();
  }
}

void Memory::require_writable() const {
  if (is_read_only()) {
    fail(ErrorKind::kPermission, "the memory is shared, and read-only here; write to a copy()");
  }
}

void Memory::close(std::optional<void*> stream) {
  if (stream && buffer_.use_count() == 1) {
    buffer_->reset_async(*stream);
  } else if (stream && buffer_) {
    expose_on(*stream);  // dropped at once, which fences the stream if the last free would not
  }
  copy_for_arrays_ = nullptr;
  buffer_ = nullptr;
  traits_.stream = nullptr;
}

}  // namespace cuvis_cuda::python
