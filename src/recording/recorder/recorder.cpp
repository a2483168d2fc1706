#include "recording/recorder/recorder.hpp"

#include "base/scope_exit.hpp"
#include "channel/subscriber/frame_info.hpp"
#include "image/image.hpp"
#include "io/save.hpp"

namespace cuvis_cuda::impl {
namespace {

// How long a stopping recorder gives its subscriber to find a publisher that has just started.
constexpr std::chrono::milliseconds kWaitAfterStop{100};

template <class TimePoint>
uint64_t nanoseconds_in(TimePoint time) {
  return static_cast<uint64_t>(std::chrono::nanoseconds(time.time_since_epoch()).count());
}

template <size_t kSize>
void store_file_name(CUVIS_CHAR (&field)[kSize], std::string_view path) {  // NOLINT(*-c-arrays)
  field[file_name(path).copy(field, kSize - 1)] = '\0';
}

}  // namespace

Recorder::Recorder(const std::string& name, const std::string& folder,
                   const cuvis_cuda_recorder_options_t& options)
    : name_(name),
      options_(options),
      unix_minus_monotonic_ns_(nanoseconds_in(std::chrono::system_clock::now()) -
                               nanoseconds_in(Clock::now())),
      job_(format_text("the recording of channel \"{}\" into {}", name, folder)) {
  require_known_flags(options.flags, CUVIS_CUDA_RECORD_APPEND | CUVIS_CUDA_RECORD_FOLLOW);
  folder_ =
      std::make_unique<RecordingFolder>(folder, (options.flags & CUVIS_CUDA_RECORD_APPEND) != 0);
  cuvis_cuda_subscriber_options_t terms{.policy = CUVIS_CUDA_POLICY_EVERY};
  if ((options.flags & CUVIS_CUDA_RECORD_FOLLOW) != 0) terms.flags = CUVIS_CUDA_SUBSCRIBE_FOLLOW;
  subscriber_ = std::make_unique<Subscriber>(name, terms);
  job_.start("cuvis-record", [this] { run(); });
}

cuvis_cuda_recorder_info_t Recorder::info() {
  const std::lock_guard lock(mutex_);
  if (subscriber_) info_.state = subscriber_->state();
  return info_;
}

cuvis_cuda_image_description_t Recorder::description() {
  const std::lock_guard lock(mutex_);
  if (!first_) fail(CUVIS_CUDA_ERROR_NOT_FOUND, "nothing has come from channel \"{}\" yet", name_);
  auto description = first_->for_c();
  if (is_first_a_line_) description.height = 0;
  return description;
}

// The first failure is the one that is reported. The subscriber leaves before the scan is flushed,
// so that the publisher does not wait for that.
void Recorder::run() {
  const ScopeExit unlock_folder([&] {
    scan_.reset();
    folder_.reset();
  });
  std::exception_ptr failure;
  try {
    record_until_end();
  } catch (...) {
    failure = std::current_exception();
  }
  std::unique_ptr<Subscriber> leaving;
  {
    const std::lock_guard lock(mutex_);
    info_.state = subscriber_->state();
    leaving = std::move(subscriber_);
  }
  leaving.reset();
  try {
    finish_scan();
  } catch (...) {
    if (!failure) throw;
  }
  if (failure) std::rethrow_exception(failure);
}

void Recorder::record_until_end() {
  for (uint64_t taken = 0; options_.count == 0 || taken < options_.count; ++taken) {
    auto frame = receive();
    if (!frame) break;
    const cuvis_cuda_frame_info_t found = frame_info_of(*frame);
    if (found.published_ns > nanoseconds_in(job_.stop_time())) break;
    // Each publisher begins with finished files. Its lines go on in the last scan if they fit it.
    if (scan_ && (found.restarts != info_.restarts || scan_->is_full())) {
      scan_->write_all();
      finish_scan();
    }
    {
      const std::lock_guard lock(mutex_);
      info_.restarts = found.restarts;
      if (!first_) {
        first_ = frame->parts().description;
        is_first_a_line_ = found.is_window != 0;
      }
    }
    Stamp stamp{.sequence = found.sequence,
                .missed = found.missed,
                .timestamp_ns = found.timestamp_ns,
                .published_ns = found.published_ns + unix_minus_monotonic_ns_,
                .user_data = std::string(
                    std::string_view(static_cast<const char*>(found.user_data), found.user_size))};
    if (found.is_window != 0) {
      add_line(std::move(frame), std::move(stamp));
    } else {
      add_frame(*frame, stamp);
    }
  }
  if (scan_) scan_->write_all();
}

// Returns null at the channel's end, and nullopt at the deadline. If nothing comes, it writes the
// lines that it has.
std::optional<std::shared_ptr<Buffer>> Recorder::receive_by(Deadline deadline) try {
  return subscriber_->receive(deadline);
} catch (const Error& error) {
  if (scan_) scan_->write_all();
  const auto state = subscriber_->state();
  if (error.kind() == CUVIS_CUDA_ERROR_CLOSED && state == CUVIS_CUDA_SUBSCRIBER_PUBLISHER_CLOSED)
    return nullptr;
  if (error.kind() != CUVIS_CUDA_ERROR_TIMEOUT || state == CUVIS_CUDA_SUBSCRIBER_FAILED) throw;
  return std::nullopt;
}

// Returns null at the end of the recording. It never waits while lines are unwritten.
std::shared_ptr<Buffer> Recorder::receive() {
  const Deadline start = Clock::now();
  const std::chrono::milliseconds limit(options_.timeout_ms);
  if (scan_ && scan_->has_unwritten_lines()) {
    if (auto frame = receive_by(start)) return std::move(*frame);
  }
  while (true) {
    const bool is_stopping = job_.is_stopping();
    const Deadline deadline = Clock::now() + (is_stopping ? kWaitAfterStop : Job::kPollInterval);
    if (auto frame = receive_by(deadline)) return std::move(*frame);
    if (is_stopping) {
      const Deadline give_up_at = std::max(start, job_.stop_time()) + kMaxWaitForLastFrames;
      if (Clock::now() >= give_up_at || !subscriber_->expects_frames()) return nullptr;
    } else if (limit.count() != 0 && Clock::now() - start >= limit) {
      fail(CUVIS_CUDA_ERROR_TIMEOUT, "no frame came from {} for {} s", name_,
           std::chrono::duration<double>(limit).count());
    }
  }
}

void Recorder::add_frame(const Buffer& frame, const Stamp& stamp) {
  std::vector<KeyedImage> images = images_of_frame(frame);
  uint64_t bytes = 0;
  for (auto& [key, image] : images) {
    const Metadata keys = key == kCubeKey ? frame_keys_for(name_, stamp) : Metadata{};
    image = make_image(image->parts(), with_frame_keys(description_of(*image), keys));
    bytes += image->size();
  }
  const std::string header = folder_->new_frame() + ".hdr";
  save_images(header, images, {}, {});
  count(header, {&stamp, 1}, bytes, false);
}

void Recorder::add_line(std::shared_ptr<Buffer> line, Stamp stamp) {
  if (!scan_) {
    scan_ = std::make_unique<ScanWriter>(
        *folder_, name_, *line,
        [this, bytes = line->size()](const std::string& header, std::span<const Stamp> lines) {
          count(header, lines, bytes, true);
        });
  }
  scan_->add(std::move(line), std::move(stamp));
}

void Recorder::finish_scan() {
  if (!scan_) return;
  std::exchange(scan_, nullptr)->finish();
  folder_->flush();
}

void Recorder::count(const std::string& header, std::span<const Stamp> stamps, uint64_t bytes_each,
                     bool are_lines) {
  if (stamps.empty()) return;
  const std::lock_guard lock(mutex_);
  if (info_.recorded == 0) store_file_name(info_.first_file, header);
  store_file_name(info_.last_file, header);
  info_.recorded += stamps.size();
  info_.bytes += stamps.size() * bytes_each;
  info_.is_lines = are_lines ? 1 : 0;
  for (const Stamp& stamp : stamps) info_.missed += stamp.missed;
}

}  // namespace cuvis_cuda::impl
