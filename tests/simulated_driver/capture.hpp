#pragma once

#include <thread>
#include <vector>

#include "entry.hpp"

// Graph capture, as far as it restricts other calls. Nothing is recorded.
namespace simulated {

struct Stream;

struct Capture {
  // Fails the running call too, with this result.
  [[noreturn]] void invalidate(CUresult result);
  void end();

  CUstreamCaptureMode mode;
  std::thread::id thread;
  std::vector<std::shared_ptr<Stream>> streams;  // the origin first; none once it has ended
  bool is_invalidated = false;
};

// Each fails if there are captures that the running call conflicts with, and invalidates them.
void refuse_unsafe_call();
void refuse_during_capture(int device);
void refuse_legacy_stream_use(int device);

}  // namespace simulated
