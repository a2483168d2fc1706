#include "channel/subscriber/frame_mean.hpp"

#include <cmath>

#include "channel/protocol/waiting.hpp"
#include "channel/subscriber/frame_info.hpp"
#include "convert/calibration/exposure.hpp"
#include "convert/calibration/mean.hpp"
#include "image/band_match.hpp"
#include "image/image.hpp"
#include "image/no_data.hpp"

namespace cuvis_cuda::impl {
namespace {

constexpr int kReportIntervalMs = 50;

// Waits in short attempts, so that `report` can cancel the wait.
std::shared_ptr<Buffer> receive_reporting(Subscriber& subscriber, Deadline deadline,
                                          const std::function<void()>& report) {
  while (true) {
    report();
    // A subscriber that has given up times out at once, for good.
    const bool has_failed = subscriber.state() == CUVIS_CUDA_SUBSCRIBER_FAILED;
    const Deadline until = std::min(deadline, deadline_after(kReportIntervalMs));
    try {
      return subscriber.receive(until);
    } catch (const Error& error) {
      if (error.kind() != CUVIS_CUDA_ERROR_TIMEOUT || until == deadline || has_failed) throw;
    }
  }
}

void require_like_first(const ImageDescription& frame, const ImageDescription& first) {
  if (&frame == &first) return;
  require_same_wavelengths({"a frame", frame.wavelengths()}, {"the first", first.wavelengths()});
  const Exposures own = exposures_of(frame);
  const Exposures of_first = exposures_of(first);
  if (const auto change = difference_between(own, of_first)) {
    fail(CUVIS_CUDA_ERROR_ARGUMENT, "a frame has {}, and the first {}; take the mean again",
         change->dividend->text, change->divisor->text);
  }
}

}  // namespace

std::shared_ptr<Buffer> receive_mean(Subscriber& subscriber, uint64_t count, int timeout_ms,
                                     const ProgressCallback& progress) {
  if (count == 0) fail(CUVIS_CUDA_ERROR_ARGUMENT, "the count is 0, and a mean needs a frame");
  std::unique_ptr<RunningMean> mean;
  std::shared_ptr<const ImageDescription> first;
  Device* device = nullptr;
  uint64_t done = 0;
  const auto report = [&] {
    if (progress) progress(done, count);
  };
  try {
    for (; done < count; ++done) {
      const auto frame = receive_reporting(subscriber, deadline_after(timeout_ms), report);
      const ImageDescription& description = description_of(*frame);
      if (!mean) {
        first = frame->parts().description;
        device = &frame->device();
        mean = std::make_unique<RunningMean>(first->geometry(), is_window(*frame));
      }
      require_like_first(description, *first);
      mean->add(*frame, no_data_of(description).value_or(NAN));
    }
  } catch (const Error& error) {
    if (error.kind() == CUVIS_CUDA_ERROR_CANCELLED) throw;
    fail(error.kind(), "after {} of {} frames: {}", grouped(done), grouped(count), error.what());
  }
  report();
  return mean->image(*device, *first);
}

}  // namespace cuvis_cuda::impl
