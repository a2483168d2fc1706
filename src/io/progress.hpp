#pragma once

#include <functional>
#include <vector>

#include "image/measurement.hpp"
#include "os/thread_pool.hpp"

namespace cuvis_cuda::impl {

// Runs on the calling thread, and cancels by throwing.
using FileProgress = std::function<void(uint64_t done, uint64_t total)>;

// Reports several transfers as one load or save. The total is reported only by report().
class TotalProgress {
 public:
  TotalProgress(const std::vector<KeyedImage>& images, const FileProgress& report)
      : report_(report) {
    for (const KeyedImage& each : images) total_ += each.image->size();
  }

  void report() const { report_(done_, total_); }

  // Runs a transfer of that many bytes.
  void track(uint64_t size, const std::function<void(const Progress&)>& transfer) {
    transfer([&](uint64_t done) {
      if (done_ + done < total_) report_(done_ + done, total_);
    });
    done_ += size;
  }

 private:
  const FileProgress& report_;
  uint64_t done_ = 0;
  uint64_t total_ = 0;
};

}  // namespace cuvis_cuda::impl
