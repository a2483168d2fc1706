#include "os/thread_pool.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <vector>

#include "base/error.hpp"
#include "base/log.hpp"
#include "os/process.hpp"
#include "os/thread.hpp"

namespace cuvis_cuda::impl {
namespace {

// This many threads saturate a PCIe 5 link even on slow cores.
constexpr unsigned kMaxThreads = 16;

// The shared state of one for_each_chunk() call, from which each thread claims chunks.
class ParallelLoop {
 public:
  ParallelLoop(uint64_t size, uint64_t chunk, const ChunkWork& work)
      : size_(size), chunk_(chunk), work_(work) {}

  bool has_chunks() const { return next_ < size_; }

  void run(const Progress& progress) {
    try {
      for (uint64_t offset = next_.fetch_add(chunk_); offset < size_;
           offset = next_.fetch_add(chunk_)) {
        const uint64_t length = std::min(chunk_, size_ - offset);
        work_(offset, length);
        const uint64_t done = done_ += length;
        if (progress) progress(done);
      }
    } catch (...) {
      next_ = size_;
      if (!failed_.test_and_set()) failure_ = std::current_exception();
    }
  }

  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

  unsigned helpers = 0;  // pool threads inside run(); guarded by the pool's mutex

 private:
  uint64_t size_;
  uint64_t chunk_;
  const ChunkWork& work_;
  std::atomic<uint64_t> next_ = 0;
  std::atomic<uint64_t> done_ = 0;
  std::atomic_flag failed_;
  std::exception_ptr failure_;
};

// The process's worker threads, which start on first use and help with any loop that has chunks
// left.
class ThreadPool {
 public:
  void run(ParallelLoop& loop, unsigned helpers, const Progress& progress) {
    std::unique_lock lock(mutex_);
    start_threads(helpers);
    loops_.push_back(&loop);
    lock.unlock();
    loop_added_.notify_all();
    loop.run(progress);
    lock.lock();
    std::erase(loops_, &loop);
    helpers_done_.wait(lock, [&] { return loop.helpers == 0; });
  }

 private:
  void start_threads(unsigned wanted) {
    try {
      for (; threads_ < wanted; ++threads_)
        start_daemon_thread("cuvis-copy", [this] { worker_loop(); });
    } catch (const Error& error) {
      log_info(std::string("copying with fewer threads: ") + error.what());
    }
  }

  void worker_loop() {
    std::unique_lock lock(mutex_);
    for (;;) {
      ParallelLoop* loop = nullptr;
      loop_added_.wait(lock, [&] {
        const auto found = std::ranges::find_if(loops_, &ParallelLoop::has_chunks);
        loop = found == loops_.end() ? nullptr : *found;
        return loop != nullptr;
      });
      ++loop->helpers;
      lock.unlock();
      loop->run({});
      lock.lock();
      if (--loop->helpers == 0) helpers_done_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable loop_added_;
  std::condition_variable helpers_done_;
  std::vector<ParallelLoop*> loops_;
  unsigned threads_ = 0;
};

}  // namespace

void for_each_chunk(uint64_t size, uint64_t chunk, const ChunkWork& work,
                    const Progress& progress) {
  ParallelLoop loop(size, chunk, work);
  if (size <= 2 * chunk) {
    loop.run(progress);
  } else {
    per_process<ThreadPool>().run(loop, std::min(usable_cores(), kMaxThreads) - 1, progress);
  }
  loop.rethrow_failure();
}

}  // namespace cuvis_cuda::impl
