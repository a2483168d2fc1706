#include "cuda/fences.hpp"

#include <algorithm>

namespace cuvis_cuda::impl {
namespace {

// Apart from a capture, which will end, a failure means that the context runs nothing any more.
bool drain_current_context() {
  const CUresult result = driver().cuCtxSynchronize.attempt();
  return result != CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED &&
         result != CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
}

bool has_passed(const Event& event) {
  const ContextGuard guard(event.context(), std::nothrow);
  if (event.get() != nullptr) {
    const CUresult result = driver().cuEventQuery.attempt(event.get());
    if (result == CUDA_SUCCESS || result == CUDA_ERROR_NOT_READY) return result == CUDA_SUCCESS;
  }
  return drain_current_context();
}

}  // namespace

void Fences::add_context(CUcontext context) {
  std::erase_if(events_, [&](const Event& event) { return event.context() == context; });
  const ContextGuard guard(context, std::nothrow);
  Event event(context);
  if (driver().cuCtxRecordEvent.exists() &&
      driver().cuEventCreate.attempt(event.out(), CU_EVENT_DISABLE_TIMING) == CUDA_SUCCESS &&
      driver().cuCtxRecordEvent.attempt(context, event.get()) == CUDA_SUCCESS) {
    events_.push_back(std::move(event));
  } else if (driver().cuCtxSynchronize.attempt() != CUDA_SUCCESS) {
    events_.emplace_back(context);
  }
}

void Fences::add_stream(CUstream stream, CUcontext context) {
  const ContextGuard guard(context);
  if (is_capturing(stream)) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT,
         "the stream is capturing a graph, which may use the memory at any later time; free it "
         "after the graph's last launch");
  }
  Event event = create_event(context);
  driver().cuEventRecord(event.get(), stream);
  std::erase_if(events_, [](const Event& old) { return old.get() != nullptr && has_passed(old); });
  events_.push_back(std::move(event));
}

bool Fences::lacks_event() const {
  return std::ranges::any_of(events_, [](const Event& event) { return event.get() == nullptr; });
}

bool Fences::passed() {
  std::erase_if(events_, has_passed);
  return events_.empty();
}

}  // namespace cuvis_cuda::impl
