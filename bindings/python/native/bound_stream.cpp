#include "bound_stream.hpp"

#include "interpreter.hpp"

namespace cuvis_cuda::python {
namespace {

// 1 is another name of the default stream. 2 is the calling thread's own, and a buffer may be freed
// on another thread; but a fence on the default stream waits for that of every thread.
void* valid_on_any_thread(void* stream) {
  return reinterpret_cast<uintptr_t>(stream) <= 2 ? nullptr : stream;
}

// The owner behind freed_on().
class StreamOrderedBuffer {
 public:
  StreamOrderedBuffer(void* stream, Buffer buffer, std::shared_ptr<const void> kept)
      : kept_(std::move(kept)), buffer_(std::move(buffer)), stream_(stream) {}
  StreamOrderedBuffer(const StreamOrderedBuffer&) = delete;
  StreamOrderedBuffer& operator=(const StreamOrderedBuffer&) = delete;
  ~StreamOrderedBuffer() {
    // If this fails, as it does while the stream captures a graph, the buffer frees itself.
    CUVIS_CUDA_MEM handle = buffer_.get();
    if (cuvis_cuda_mem_free_async(&handle, stream_) == status_ok) {
      static_cast<void>(buffer_.release());
    }
  }

  Buffer* get() { return &buffer_; }

 private:
  std::shared_ptr<const void> kept_;
  Buffer buffer_;
  void* stream_;
};

}  // namespace

BoundStream::BoundStream(void* stream, nb::object owner)
    : stream_(valid_on_any_thread(stream)), owner_(owner.release().ptr()) {}

BoundStream::~BoundStream() {
  defer([owner = owner_] { Py_DECREF(owner); });
}

bool BoundStream::is(void* stream) const { return valid_on_any_thread(stream) == stream_; }

std::shared_ptr<Buffer> freed_on(void* stream, Buffer buffer, std::shared_ptr<const void> kept) {
  const auto owner = std::make_shared<StreamOrderedBuffer>(valid_on_any_thread(stream),
                                                           std::move(buffer), std::move(kept));
  return {owner, owner->get()};
}

}  // namespace cuvis_cuda::python
