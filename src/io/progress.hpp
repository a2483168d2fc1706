#pragma once

#include <functional>
#include <vector>

#include "convert/cpu/cpu_kernel.hpp"
#include "cuvis_cuda/measurement.h"
#include "image/measurement.hpp"
#include "os/thread_pool.hpp"

namespace cuvis_cuda::impl {

// Wraps the C API's progress callback, which may be null, in one that cancels by throwing. The
// error's message is "<prefix> <done> of <total><unit>".
inline ProgressCallback cancellable(cuvis_cuda_progress_callback_t callback, void* user,
                                    std::string prefix, std::string_view unit = "") {
  if (callback == nullptr) return {};
  return [=, prefix = std::move(prefix)](uint64_t done, uint64_t total) {
    if (callback(done, total, user) == 0) return;
    fail(CUVIS_CUDA_ERROR_CANCELLED, "{} {} of {}{}", prefix, grouped(done), grouped(total), unit);
  };
}

// Adds up the progress of several transfers, and reports it as that of one load or save. Only
// report() passes on done == total, so the callback sees that after all the work has finished.
class TotalProgress {
 public:
  TotalProgress(const std::vector<KeyedImage>& images, const ProgressCallback& report)
      : report_(report) {
    for (const KeyedImage& each : images) total_ += each.image->size();
  }

  void report() const {
    if (report_) report_(done_, total_);
  }

  // Runs a transfer of `size` bytes, and gives it the callback to report to.
  void track(uint64_t size, const std::function<void(const Progress&)>& transfer) {
    transfer([&](uint64_t done) {
      if (report_ && done_ + done < total_) report_(done_ + done, total_);
    });
    done_ += size;
  }

 private:
  const ProgressCallback& report_;
  uint64_t done_ = 0;
  uint64_t total_ = 0;
};

}  // namespace cuvis_cuda::impl
