#include "memory/deferred.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <list>
#include <memory_resource>
#include <mutex>
#include <set>
#include <utility>

#include "base/error.hpp"
#include "base/log.hpp"
#include "os/process.hpp"
#include "os/thread.hpp"

namespace cuvis_cuda::impl {
namespace {

using namespace std::chrono_literals;

constexpr uint64_t kNeverAwaited = 0;

enum class QueueKind : uint8_t { kFrees, kCallbacks };

// A queue of deferred tasks, with the thread that polls them. Tasks that finish() must wait for get
// increasing sequence numbers, so that it can ignore those that are added later.
template <QueueKind kKind>
class Queue {
 public:
  // The sequence number of the task that this thread is running, or null. Tasks that it defers
  // inherit the number, so finish() waits for them too.
  static constinit inline thread_local const uint64_t* current_sequence = nullptr;

  void add(DeferredWork work, bool awaited) {
    const std::lock_guard lock(mutex_);
    uint64_t sequence = kNeverAwaited;
    if (awaited) {
      sequence = current_sequence != nullptr && *current_sequence != kNeverAwaited
                     ? *current_sequence
                     : ++last_sequence_;
      unfinished_.insert(sequence);
    }
    arrived_.push_back({std::move(work), sequence});
    start();
    work_arrived_.notify_one();
  }

  void finish() {
    if (current_sequence != nullptr) return;
    std::unique_lock lock(mutex_);
    const auto is_finished = [&, last = last_sequence_] {
      return exiting_ || unfinished_.empty() || *unfinished_.begin() > last;
    };
    if (!is_finished()) start();
    while (lacks_thread_ && !is_finished()) {
      attempt_each(lock);
      progressed_.wait_for(lock, 100us, is_finished);
    }
    progressed_.wait(lock, is_finished);
  }

  void poll_if_threadless() {
    if (!lacks_thread_ || current_sequence != nullptr) return;
    std::unique_lock lock(mutex_);
    if (lacks_thread_) attempt_each(lock);
  }

 private:
  struct Item {
    DeferredWork work;
    uint64_t sequence;
  };

  // If the thread cannot start, callers poll the tasks themselves, and each new task retries the
  // start.
  void start() {
    if (started_ || in_pass_) return;
    try {
      start_daemon_thread(kKind == QueueKind::kFrees ? "cuvis-free" : "cuvis-release",
                          [this] { run(); });
    } catch (const Error& error) {
      if (!lacks_thread_.exchange(true)) {
        log_warning(
            format_text("freed memory goes back only during later frees: {}", error.what()));
      }
      return;
    }
    lacks_thread_ = false;
    started_ = true;
    if (std::atexit([] { per_process<Queue>().stop(); }) != 0) {
      log_warning("cannot register for exit; memory may be freed while the driver shuts down");
    }
  }

  // Runs at exit. The driver shuts down after the exit handlers, and the thread must not be inside
  // a driver call by then.
  void stop() {
    std::unique_lock lock(mutex_);
    exiting_ = true;
    progressed_.notify_all();
    if (current_sequence == nullptr) progressed_.wait_for(lock, 1s, [&] { return !working_; });
  }

  void run() {
    std::unique_lock lock(mutex_);
    std::chrono::microseconds pause = 0us;
    for (;;) {
      const auto has_new_work = [&] { return !exiting_ && !arrived_.empty(); };
      if (waiting_.empty() || exiting_) {
        work_arrived_.wait(lock, has_new_work);
      } else {
        work_arrived_.wait_for(lock, pause, has_new_work);
      }
      pause = arrived_.empty() ? std::min<std::chrono::microseconds>(2 * pause, 2ms) : 50us;
      attempt_each(lock);
    }
  }

  void attempt_each(std::unique_lock<std::mutex>& lock) {
    if (std::exchange(in_pass_, true)) return;
    waiting_.splice(waiting_.end(), arrived_);
    for (auto item = waiting_.begin(); item != waiting_.end() && !exiting_;) {
      item = attempt(*item, lock) ? waiting_.erase(item) : std::next(item);
    }
    in_pass_ = false;
  }

  bool attempt(Item& item, std::unique_lock<std::mutex>& lock) {
    working_ = true;
    lock.unlock();
    current_sequence = &item.sequence;
    const bool done = item.work();
    if (done) item.work = nullptr;
    current_sequence = nullptr;
    lock.lock();
    working_ = false;
    if (done && item.sequence != kNeverAwaited) unfinished_.erase(unfinished_.find(item.sequence));
    if (done || exiting_) progressed_.notify_all();
    return done;
  }

  std::mutex mutex_;
  std::condition_variable work_arrived_;
  std::condition_variable progressed_;
  std::pmr::unsynchronized_pool_resource nodes_;  // so that freeing a frame allocates nothing
  std::pmr::list<Item> arrived_{&nodes_};
  std::pmr::list<Item> waiting_{&nodes_};
  std::pmr::multiset<uint64_t> unfinished_{&nodes_};
  uint64_t last_sequence_ = 0;
  bool started_ = false;
  std::atomic<bool> lacks_thread_ = false;
  bool in_pass_ = false;
  bool working_ = false;
  bool exiting_ = false;
};

using Frees = Queue<QueueKind::kFrees>;
using Callbacks = Queue<QueueKind::kCallbacks>;

template <class AnyQueue>
void add(DeferredWork work, bool awaited) noexcept {
  try {
    per_process<AnyQueue>().add(std::move(work), awaited);
  } catch (const std::exception& error) {
    log_warning(std::string("freed memory is not given back yet: ") + error.what());
  }
}

}  // namespace

void defer(DeferredWork work) noexcept { add<Frees>(std::move(work), true); }

void defer_as_new(DeferredWork work) noexcept {
  const uint64_t* running = std::exchange(Frees::current_sequence, &kNeverAwaited);
  defer(std::move(work));
  Frees::current_sequence = running;
}

void defer_indefinitely(DeferredWork work) noexcept { add<Frees>(std::move(work), false); }

void finish_deferred() { per_process<Frees>().finish(); }

void run_callback(std::function<void()> callback) noexcept {
  if (Frees::current_sequence == nullptr) {
    callback();
    return;
  }
  add<Callbacks>(
      [callback = std::move(callback)] {
        callback();
        return true;
      },
      true);
}

void finish_callbacks() { per_process<Callbacks>().finish(); }

void poll_deferred_if_threadless() {
  per_process<Frees>().poll_if_threadless();
  per_process<Callbacks>().poll_if_threadless();
}

}  // namespace cuvis_cuda::impl
