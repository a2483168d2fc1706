#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

#include "base/error.hpp"
#include "base/immovable.hpp"
#include "channel/protocol/waiting.hpp"

namespace cuvis_cuda::impl {

// The thread of a recorder or a player. Other threads can ask it to stop, wait for its end, and get
// the failure that ended it.
class Job : Immovable {
 public:
  // How long the work waits in a channel before it checks whether it has to stop.
  static constexpr std::chrono::milliseconds kPollInterval{50};

  // `subject` starts the log's line about a failure that no one has asked for.
  explicit Job(std::string subject) : subject_(std::move(subject)) {}
  ~Job() { close(); }

  void start(const char* thread_name, std::function<void()> work);
  // Returns whether the work has ended. Throws its failure.
  bool wait(Deadline deadline);
  void request_stop();
  // Stops the work and waits for its end, without throwing its failure.
  void close();

  // When the stop was first requested, or kNever.
  Deadline stop_time() const { return stop_time_; }
  bool is_stopping() const { return stop_time() != kNever; }
  // Returns early once a stop is requested.
  void sleep_until(Deadline time);

 private:
  void run(const std::function<void()>& work);

  std::string subject_;
  std::atomic<Deadline> stop_time_ = kNever;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool has_ended_ = false;
  std::exception_ptr failure_;
  bool is_failure_known_ = false;
  std::thread thread_;
};

// Runs a call of a channel, and returns false if it timed out.
template <class Call>
bool finishes_in_time(Call call) try {
  call();
  return true;
} catch (const Error& error) {
  if (error.kind() != CUVIS_CUDA_ERROR_TIMEOUT) throw;
  return false;
}

}  // namespace cuvis_cuda::impl
