#include <algorithm>
#include <utility>

#include "commands/commands.hpp"
#include "common/json.hpp"
#include "cube/description.hpp"
#include "live/frame_receiver.hpp"
#include "live/frame_statistics.hpp"
#include "live/live_picture.hpp"

namespace cli {
namespace {

constexpr uint32_t kWaterfallLines = 256;

// Prints watch's readings: the statistics of each interval's frames. It also keeps the totals.
class ReadingReporter {
 public:
  explicit ReadingReporter(Seconds interval) : interval_(interval) {}

  const FrameStatistics& total() const { return total_; }

  bool is_lines() const { return is_lines_; }

  // A window is as old as its last line.
  void add(const Buffer& received_frame, Clock::time_point received, bool is_first) {
    const auto first = frame_info(received_frame);
    is_lines_ = first.is_window;
    const uint64_t lines = is_lines_ ? received_frame.geometry().height : 1;
    const auto frame = is_lines_ ? line_info(received_frame, lines - 1) : first;
    const auto published = time_published(frame);
    const Arrival arrival =
        is_first ? Arrival{.missed = first.missed, .count = lines}
                 : Arrival{first.missed, received - published, published - published_,
                           std::min(lines, frame.sequence - sequence_)};
    if (total_.frames() == 0) reported_ = received;
    recent_.add(arrival);
    total_.add(arrival);
    sequence_ = frame.sequence;
    published_ = published;
    received_ = received;
  }

  void report_if_due(Clock::time_point now) {
    if (total_.frames() == 0 || now - reported_ < interval_) return;
    const double silence = Seconds(now - received_).count();
    Json reading{{"sequence", sequence_}, {"age_s", silence}};
    reading.update(recent_.json());
    console::report_reading(
        {{"reading", reading}},
        format_text("{} {}: {}, {} missed", unit_name(is_lines_), sequence_,
                    recent_.frames() == 0 ? format_text("nothing new for {:.1f} s", silence)
                                          : recent_.rate_and_latency(is_lines_),
                    total_.missed()));
    recent_ = {};
    reported_ = now;
  }

 private:
  Seconds interval_;
  FrameStatistics recent_;
  FrameStatistics total_;
  Clock::time_point reported_;
  // These describe the newest frame or line.
  bool is_lines_ = false;
  uint64_t sequence_ = 0;
  Clock::time_point published_;
  Clock::time_point received_;
};

// The newest window of a line channel is its waterfall. By default that takes only as many lines as
// the channel has slots to spare for.
cuvis_cuda::SubscriberOptions subscription_for(const WatchArguments& arguments,
                                               const cuvis_cuda::ChannelInfo& channel) {
  cuvis_cuda::SubscriberOptions options{.spin = arguments.spin};
  if (arguments.png_path) options.quota = LivePicture::kFramesHeld + 1;
  if (channel.geometry.height != 0) return options;
  const uint32_t spare_slots = channel.slots - std::min(channel.slots_needed, channel.slots);
  options.window = arguments.window.value_or(
      arguments.png_path ? std::clamp(spare_slots / (options.quota + 1), 1U, kWaterfallLines) : 1);
  options.step = 1;
  options.partial = true;
  return options;
}

}  // namespace

void run_watch(const WatchArguments& arguments) {
  const auto& png_path = arguments.png_path;
  const ReceiverArguments& channel = arguments.channel;
  FrameReceiver receiver(channel, std::bind_front(subscription_for, arguments));
  std::optional<LivePicture> picture;
  if (png_path) picture.emplace(*png_path, arguments.interval);

  ReadingReporter readings(arguments.interval);
  const FrameStatistics& total = readings.total();
  Json image;
  while (!receiver.has_ended() && total.frames() < channel.count.value_or(UINT64_MAX)) {
    Buffer frame = receiver.next();
    const auto now = Clock::now();
    if (frame) {
      const bool is_first = receiver.announce_if_first(frame);
      if (is_first) image = image_json(frame.description());
      readings.add(frame, now, is_first);
    }
    if (picture) picture->update(std::move(frame));
    readings.report_if_due(now);
  }
  const auto drawing = picture ? picture->finish() : std::nullopt;
  const char* unit = unit_name(readings.is_lines());
  channel.require_count(total.frames(), unit);

  console::Lines lines{
      row("received",
          format_text("{}, {} missed", format_count(total.frames(), unit), total.missed()))};
  if (total.rate()) lines.push_back(row("rate", total.rate_and_latency(readings.is_lines())));
  if (drawing) lines.push_back(row("picture", drawing->summary));
  Json json{{"name", channel.name}};
  json.update(total.json());
  json["picture"] = drawing ? drawing->json : Json();
  json["image"] = image;
  console::report(json, lines);
}

}  // namespace cli
