#pragma once

#include <condition_variable>
#include <exception>

#include "channel/subscriber/subscription.hpp"

namespace cuvis_cuda::impl {

// A receiving end of a channel, which is the object behind a subscriber handle. Its background
// thread waits for a publisher to appear, notices when that one ends, and makes the pollable file
// descriptor readable when a frame arrives. receive() reads shared memory directly, and does not
// involve the thread.
class Subscriber : Immovable {
 public:
  Subscriber(const std::string& name, const cuvis_cuda_subscriber_options_t& options);
  ~Subscriber() { close(); }

  std::shared_ptr<Buffer> receive(Deadline deadline);
  int file_descriptor();
  cuvis_cuda_subscriber_state_t state();
  // Other threads may still be inside the functions above.
  void close();

 private:
  bool try_to_attach(WaitLimit wait_limit);
  Subscription& await_subscription(Deadline deadline);
  void run();
  void wait_for_publisher();
  void monitor(Subscription& subscription);

  const Endpoint channel_;
  const Join request_;
  const cuvis_cuda_open_options_t open_options_;
  const Deadline give_up_at_;  // the deadline for a publisher to appear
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
