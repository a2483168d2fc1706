#include "capture.hpp"

#include <algorithm>
#include <utility>

#include "streams.hpp"

namespace simulated {
namespace {

struct Graph {};

auto& captures = *new std::vector<std::shared_ptr<Capture>>;
auto& graphs = *new Handles<CUgraph, Graph>;
thread_local CUstreamCaptureMode thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

template <class Conflicts>
void refuse_if(Conflicts conflicts, CUresult result) {
  bool any = false;
  for (const auto& capture : captures) {
    if (conflicts(*capture)) any = capture->is_invalidated = true;
  }
  require(!any, result);
}

bool blocks_legacy_stream(const Capture& capture, int device) {
  return std::ranges::any_of(capture.streams, [&](const auto& stream) {
    return stream->device == device && stream->kind == Stream::kBlocking;
  });
}

SIMULATE(cuThreadExchangeStreamCaptureMode, 10010, kStarted, CUstreamCaptureMode* mode) {
  require(required(mode) <= CU_STREAM_CAPTURE_MODE_RELAXED);
  std::swap(*mode, thread_mode);
}

SIMULATE(cuStreamBeginCapture, 10010, kStarted, CUstream handle, CUstreamCaptureMode mode) {
  const auto stream = look_up_stream(handle);
  require(stream->kind != Stream::kLegacy, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  require(!stream->capture, CUDA_ERROR_ILLEGAL_STATE);
  stream->capture = std::make_shared<Capture>(Capture{mode, std::this_thread::get_id(), {stream}});
  captures.push_back(stream->capture);
}

SIMULATE(cuStreamEndCapture, 10000, kStarted, CUstream handle, CUgraph* graph) {
  const auto stream = look_up_stream(handle);
  const auto capture = stream->capture;
  required(graph) = nullptr;
  require(capture != nullptr, CUDA_ERROR_ILLEGAL_STATE);
  if (stream != capture->streams.front()) capture->invalidate(CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
  capture->end();
  require(capture->mode == CU_STREAM_CAPTURE_MODE_RELAXED ||
              capture->thread == std::this_thread::get_id(),
          CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);
  require(!capture->is_invalidated, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  *graph = graphs.add(std::make_shared<Graph>());
}

SIMULATE(cuGraphDestroy, 10000, kStarted, CUgraph graph) {
  require(graph != nullptr);
  graphs.remove(graph);
}

SIMULATE(cuStreamIsCapturing, 10000, kStarted, CUstream handle, CUstreamCaptureStatus* status) {
  const auto stream = look_up_stream(handle);
  for (const auto& capture : captures) {
    require(stream->kind != Stream::kLegacy || !blocks_legacy_stream(*capture, stream->device),
            CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  }
  required(status) = CU_STREAM_CAPTURE_STATUS_NONE;
  if (!stream->capture) return;
  *status = stream->capture->is_invalidated ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                            : CU_STREAM_CAPTURE_STATUS_ACTIVE;
}

}  // namespace

void Capture::invalidate(CUresult result) {
  is_invalidated = true;
  throw Failure{result};
}

void Capture::end() {
  for (const auto& stream : std::exchange(streams, {})) stream->capture = nullptr;
  std::erase_if(captures, [&](const auto& capture) { return capture.get() == this; });
}

void refuse_unsafe_call() {
  if (thread_mode == CU_STREAM_CAPTURE_MODE_RELAXED) return;
  const auto forbids = [](const Capture& capture) {
    if (capture.thread == std::this_thread::get_id())
      return capture.mode != CU_STREAM_CAPTURE_MODE_RELAXED;
    return capture.mode == CU_STREAM_CAPTURE_MODE_GLOBAL &&
           thread_mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
  };
  refuse_if(forbids, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
}

void refuse_during_capture(int device) {
  refuse_if([&](const Capture& capture) { return capture.streams.front()->device == device; },
            CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
}

void refuse_legacy_stream_use(int device) {
  refuse_if([&](const Capture& capture) { return blocks_legacy_stream(capture, device); },
            CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
}

}  // namespace simulated
