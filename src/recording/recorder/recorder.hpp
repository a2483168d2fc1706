#pragma once

#include "channel/subscriber/subscriber.hpp"
#include "cuvis_cuda/recording.h"
#include "recording/job.hpp"
#include "recording/recorded_keys.hpp"
#include "recording/recorder/scan_writer.hpp"

namespace cuvis_cuda::impl {

// The object behind a recorder handle: a subscriber to every frame or line of a channel, and the
// thread that writes them to a folder.
class Recorder : Immovable {
 public:
  Recorder(const std::string& name, const std::string& folder,
           const cuvis_cuda_recorder_options_t& options);

  Job& job() { return job_; }
  cuvis_cuda_recorder_info_t info();
  // Of the first frame or line. Throws if there is none yet.
  cuvis_cuda_image_description_t description();

 private:
  void run();
  void record_until_end();
  std::shared_ptr<Buffer> receive();
  std::optional<std::shared_ptr<Buffer>> receive_by(Deadline deadline);
  void add_frame(const Buffer& frame, const Stamp& stamp);
  void add_line(std::shared_ptr<Buffer> line, Stamp stamp);
  void finish_scan();
  void count(const std::string& header, std::span<const Stamp> stamps, uint64_t bytes_each,
             bool are_lines);

  const std::string name_;
  const cuvis_cuda_recorder_options_t options_;
  // Taken once, so that a change of the system's time does not disturb the recorded pace.
  const uint64_t unix_minus_monotonic_ns_;

  // Only the thread uses these, and it drops them at its end.
  std::unique_ptr<RecordingFolder> folder_;
  std::unique_ptr<ScanWriter> scan_;

  std::mutex mutex_;
  std::unique_ptr<Subscriber> subscriber_;
  cuvis_cuda_recorder_info_t info_{};
  SharedDescription first_;
  bool is_first_a_line_ = false;

  Job job_;  // last, so that its thread ends before the rest is destroyed
};

}  // namespace cuvis_cuda::impl
