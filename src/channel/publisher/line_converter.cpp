#include "channel/publisher/line_converter.hpp"

#include <cstdlib>

#include "base/scope_exit.hpp"
#include "os/thread.hpp"

namespace cuvis_cuda::impl {
namespace {

// This process's converters.
struct Converters {
  std::mutex mutex;
  std::vector<std::weak_ptr<LineConverter>> all;
  bool stops_at_exit = false;
};

}  // namespace

std::shared_ptr<LineConverter> LineConverter::start(std::shared_ptr<LineRing> ring,
                                                    std::shared_ptr<const Conversion> conversion) {
  auto converter = std::make_shared<LineConverter>(std::move(ring), std::move(conversion));
  auto& converters = per_process<Converters>();
  const std::lock_guard lock(converters.mutex);
  if (!converters.stops_at_exit) converters.stops_at_exit = std::atexit(stop_all_at_exit) == 0;
  std::erase_if(converters.all, [](const auto& weak) { return weak.expired(); });
  converters.all.push_back(converter);
  return converter;
}

// The driver shuts down after the exit handlers, and no thread may be inside a driver call by then.
void LineConverter::stop_all_at_exit() {
  auto& converters = per_process<Converters>();
  const std::lock_guard lock(converters.mutex);
  for (const auto& weak : converters.all) {
    if (const auto converter = weak.lock()) converter->stop(Clock::now() + kMaxWaitForLastFrames);
  }
}

LineConverter::LineConverter(std::shared_ptr<LineRing> ring,
                             std::shared_ptr<const Conversion> conversion)
    : ring_(std::move(ring)),
      conversion_(std::move(conversion)),
      stream_(create_stream(ring_->device().gpu()->context())),
      thread_(start_thread("cuvis-convert", [this] { run(); })) {}

void LineConverter::add(const Batch& batch) {
  std::unique_lock lock(mutex_);
  Batch* last = pending_.empty() ? nullptr : &pending_.back();
  if (last != nullptr && last->lines.end() == batch.lines.first &&
      batch.source == advanced(*last, last->lines.count).source &&
      batch.target == advanced(*last, last->lines.count).target) {
    last->lines.count += batch.lines.count;
  } else {
    pending_.push_back(batch);
  }
  // Only while the process exits can lines come after the thread has ended.
  if (has_stopped_) {
    launch_pending(lock, Clock::now() + kMaxWaitForLastFrames);
  } else if (last == nullptr) {
    changed_.notify_one();
  }
}

LineConverter::Batch LineConverter::advanced(const Batch& batch, uint64_t lines) const {
  return {{batch.lines.first + lines, batch.lines.count - lines},
          batch.source + lines * conversion_->source().bytes(),
          batch.target + lines * ring_->layout().stride};
}

bool LineConverter::launch_next(std::unique_lock<std::mutex>& lock) {
  const ChannelHeader& header = ring_->control_block().header();
  if (index_reached(header.completed, launched_) < launched_) return false;
  const uint64_t uploaded = index_reached(header.uploaded, pending_.back().lines.end() - 1);
  launching_.clear();
  while (!pending_.empty() && pending_.front().lines.first <= uploaded) {
    Batch& front = pending_.front();
    Batch& ready = launching_.emplace_back(front);
    ready.lines.count = std::min(front.lines.count, uploaded + 1 - front.lines.first);
    front = advanced(front, ready.lines.count);
    if (front.lines.count == 0) pending_.pop_front();
  }
  if (launching_.empty()) return false;
  launched_ = uploaded;
  lock.unlock();
  const ScopeExit relock([&] { lock.lock(); });
  for (const auto& [lines, source, target] : launching_)
    conversion_->run_lines(source, target, lines.count, stream_.get());
  ring_->control_block().write_after(stream_.get(), header.completed,
                                     static_cast<uint32_t>(uploaded));
  return true;
}

// Polls, since a stream's write cannot wake a thread.
void LineConverter::launch_pending(std::unique_lock<std::mutex>& lock, const Deadline& deadline) {
  for (Backoff backoff; !pending_.empty() && Clock::now() < deadline;) {
    if (launch_next(lock)) {
      backoff = {};
      continue;
    }
    lock.unlock();
    backoff.pause();
    lock.lock();
  }
}

void LineConverter::run() {
  std::unique_lock lock(mutex_);
  try {
    while (stop_by_ == kNever) {
      changed_.wait(lock, [&] { return !pending_.empty() || stop_by_ != kNever; });
      launch_pending(lock, stop_by_);
    }
  } catch (const std::exception&) {
    failure_ = std::current_exception();
  }
  has_stopped_ = true;
}

void LineConverter::rethrow_failure() {
  const std::lock_guard lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
}

void LineConverter::stop(Deadline deadline) {
  const std::lock_guard one_at_a_time(joining_);
  {
    const std::lock_guard lock(mutex_);
    stop_by_ = deadline;
    changed_.notify_one();
  }
  if (thread_.joinable()) thread_.join();
}

void LineConverter::close() {
  stop(Clock::now());
  conversion_->fence_contexts();
}

}  // namespace cuvis_cuda::impl
