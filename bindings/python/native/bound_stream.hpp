#pragma once

#include "bindings.hpp"

namespace cuvis_cuda::python {

// The stream of `Subscriber(stream=...)`, with the Python object that owns it. Freeing a frame
// fences this stream, so every handle to a frame keeps it alive. Any thread may destroy it.
class BoundStream {
 public:
  BoundStream(void* stream, nb::object owner);
  BoundStream(const BoundStream&) = delete;
  BoundStream& operator=(const BoundStream&) = delete;
  ~BoundStream();

  void* get() const { return stream_; }
  bool is(void* stream) const;

 private:
  void* stream_;
  PyObject* owner_;
};

// Owns a buffer whose free fences `stream` and no other, and keeps `kept` until after that free.
std::shared_ptr<Buffer> freed_on(void* stream, Buffer buffer, std::shared_ptr<const void> kept);

}  // namespace cuvis_cuda::python
