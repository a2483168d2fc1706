#pragma once

#include <condition_variable>
#include <exception>

#include "channel/subscriber/subscription.hpp"

namespace cuvis_cuda::impl {

// A reading end of a channel. Its thread waits for a publisher, notices that one's end, and tells
// the file descriptor of new frames; a receive does not pass through it.
class Subscriber : Immovable {
 public:
  Subscriber(const std::string& name, const cuvis_cuda_subscriber_options_t& options);
  ~Subscriber() { close(); }

  std::shared_ptr<Buffer> receive(Deadline deadline);
  int file_descriptor();
  cuvis_cuda_subscriber_state_t state();
  // Other threads may be in the calls above.
  void close();

 private:
  bool try_to_attach(WaitLimit wait_limit);
  Subscription& await_attachment(Deadline deadline);
  void run();
  void wait_for_publisher();
  void attend(Subscription& subscription);

  const Endpoint channel_;
  const Join terms_;
  const cuvis_cuda_open_options_t mapping_;
  const Deadline give_up_at_;  // if no publisher has come by then
  const Signals signals_;
  std::atomic<Subscription*> attached_ = nullptr;
  std::atomic<bool> is_closing_ = false;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::shared_ptr<Subscription> subscription_;
  std::exception_ptr failure_;
  bool is_polled_ = false;
  std::thread thread_;
};

}  // namespace cuvis_cuda::impl
