#include "memory.hpp"

#include "interpreter.hpp"

namespace cuvis_cuda::python {

// Only a new frame or slot is known to be idle. Other memory may have a second handle in this
// process, through which kernels could be writing.
Memory::Memory(Buffer buffer, Kind kind, FrameCache frame_cache)
    : buffer_(std::make_shared<Buffer>(std::move(buffer))),
      frame_cache_(std::move(frame_cache)),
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

// A slot needs a second handle, since publishing consumes the first.
Memory::Reference Memory::lend() {
  return kind_ == Kind::kSlot ? std::make_shared<Buffer>(expose()->share()) : expose();
}

const Buffer& Memory::keep_until_destroyed(Reference loan) {
  if (!lent_) lent_ = std::move(loan);
  return *lent_;
}

Memory::Reference Memory::copy_for_arrays() {
  if (!copy_for_arrays_) copy_for_arrays_ = std::make_shared<Buffer>(copy_frame(*expose()));
  return copy_for_arrays_;
}

void Memory::synchronize() const {
  const int device = get()->device();
  if (!is_idle_ && device != kHostDevice) without_gil([&] { synchronize_all(device); });
}

void Memory::order_before(void* stream) const {
  if (is_idle_) return;
  const int device = get()->device();
  if (device != kHostDevice) without_gil([&] { follow_all(device, stream); });
}

void Memory::require_writable() const {
  if (is_read_only()) {
    fail(ErrorKind::kPermission, "the memory is shared, and read-only here; write to a copy()");
  }
}

Memory Memory::derived(Buffer view) const {
  Memory memory(std::move(view));
  memory.is_read_only_ = is_read_only_;
  memory.is_imported_frame_ = is_imported_frame_;
  return memory;
}

void Memory::close(std::optional<void*> stream) {
  if (stream && buffer_.use_count() == 1) buffer_->reset_async(*stream);
  copy_for_arrays_ = nullptr;
  buffer_ = nullptr;
}

}  // namespace cuvis_cuda::python
