#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <thread>

#include "channel/protocol/waiting.hpp"
#include "channel/publisher/line_ring.hpp"
#include "convert/conversion.hpp"

namespace cuvis_cuda::impl {

// A thread that converts a line channel's uploaded lines on a GPU. Beside a busy process each
// kernel has to wait for a time slice, so it keeps only one launch in flight, and gives the next
// all the lines that have been uploaded meanwhile.
class LineConverter : Immovable {
 public:
  // Lines that are contiguous both before and after the conversion.
  struct Batch {
    IndexRange lines;
    Address source;
    Address target;
  };

  static std::shared_ptr<LineConverter> start(std::shared_ptr<LineRing> ring,
                                              std::shared_ptr<const Conversion> conversion);

  LineConverter(std::shared_ptr<LineRing> ring, std::shared_ptr<const Conversion> conversion);
  ~LineConverter() { stop(Clock::now()); }

  // The lines' upload must have been enqueued, with a write of the control block's `uploaded`.
  void add(const Batch& batch);
  void rethrow_failure();
  // Ends the thread, and fences the conversion.
  void close();

 private:
  static void stop_all_at_exit();
  // Ends the thread once it has launched for all lines, or at the deadline.
  void stop(Deadline deadline);
  void run();
  // Returns the batch without its first lines.
  Batch advanced(const Batch& batch, uint64_t lines) const;
  // The deadline is read again after each pause, so another thread may bring it forward.
  void launch_pending(std::unique_lock<std::mutex>& lock, const Deadline& deadline);
  // Launches for the lines that have been uploaded, unless an earlier launch is still running.
  // Returns whether it did. Needs the lock, and releases it while it calls the driver.
  bool launch_next(std::unique_lock<std::mutex>& lock);

  const std::shared_ptr<LineRing> ring_;
  const std::shared_ptr<const Conversion> conversion_;
  const Stream stream_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Batch> pending_;
  std::vector<Batch> launching_;
  uint64_t launched_ = 0;  // the index of the last line of the last launch
  Deadline stop_by_ = kNever;
  bool has_stopped_ = false;
  std::exception_ptr failure_;
  std::mutex joining_;
  std::thread thread_;
};

}  // namespace cuvis_cuda::impl
