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

// Even slow cores fill a PCIe 5 link at this number.
constexpr unsigned kMaxThreads = 16;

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

  unsigned helpers = 0;  // under the lock of Workers

 private:
  uint64_t size_;
  uint64_t chunk_;
  const ChunkWork& work_;
  std::atomic<uint64_t> next_ = 0;
  std::atomic<uint64_t> done_ = 0;
  std::atomic_flag failed_;
  std::exception_ptr failure_;
};

class Workers {
 public:
  void share(ParallelLoop& job, unsigned helpers, const Progress& progress) {
    std::unique_lock lock(mutex_);
    start_threads(helpers);
    jobs_.push_back(&job);
    lock.unlock();
    job_offered_.notify_all();
    job.run(progress);
    lock.lock();
    std::erase(jobs_, &job);
    job_left_.wait(lock, [&] { return job.helpers == 0; });
  }

 private:
  void start_threads(unsigned wanted) {
    try {
      for (; threads_ < wanted; ++threads_) start_lasting_thread("cuvis-copy", [this] { help(); });
    } catch (const Error& error) {
      log_info(std::string("copying with fewer threads: ") + error.what());
    }
  }

  void help() {
    std::unique_lock lock(mutex_);
    for (;;) {
      ParallelLoop* job = nullptr;
      job_offered_.wait(lock, [&] {
        const auto found = std::ranges::find_if(jobs_, &ParallelLoop::has_chunks);
        job = found == jobs_.end() ? nullptr : *found;
        return job != nullptr;
      });
      ++job->helpers;
      lock.unlock();
      job->run({});
      lock.lock();
      if (--job->helpers == 0) job_left_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable job_offered_;
  std::condition_variable job_left_;
  std::vector<ParallelLoop*> jobs_;
  unsigned threads_ = 0;
};

}  // namespace

void for_each_chunk(uint64_t size, uint64_t chunk, const ChunkWork& work,
                    const Progress& progress) {
  ParallelLoop job(size, chunk, work);
  if (size <= 2 * chunk) {
    job.run(progress);
  } else {
    per_process<Workers>().share(job, std::min(usable_cores(), kMaxThreads) - 1, progress);
  }
  job.rethrow_failure();
}

}  // namespace cuvis_cuda::impl
