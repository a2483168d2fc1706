#include <utility>

#include "commands/commands.hpp"
#include "common/json.hpp"
#include "live/frame_keys.hpp"
#include "live/frame_receiver.hpp"
#include "live/frame_statistics.hpp"
#include "live/live_picture.hpp"

namespace cli {
namespace {

// Prints watch's readings: the statistics of each interval's frames. It also keeps the totals.
class ReadingReporter {
 public:
  explicit ReadingReporter(Seconds interval) : interval_(interval) {}

  const FrameStatistics& total() const { return total_; }

  void add(const cuvis_cuda::FrameInfo& frame, Clock::time_point received, bool is_first) {
    const auto published = time_published(frame);
    const Arrival arrival =
        is_first ? Arrival{frame.missed}
                 : Arrival{frame.missed, received - published, published - published_};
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
        format_text("frame {}: {}, {} missed", sequence_,
                    recent_.frames() == 0 ? format_text("nothing new for {:.1f} s", silence)
                                          : recent_.rate_and_latency(),
                    total_.missed()));
    recent_ = {};
    reported_ = now;
  }

 private:
  Seconds interval_;
  FrameStatistics recent_;
  FrameStatistics total_;
  Clock::time_point reported_;
  // These three describe the newest frame.
  uint64_t sequence_ = 0;
  Clock::time_point published_;
  Clock::time_point received_;
};

}  // namespace

void run_watch(const WatchArguments& arguments) {
  const auto& png_path = arguments.png_path;
  FrameReceiver receiver(arguments.channel, {.quota = png_path ? LivePicture::kFramesHeld + 1 : 0,
                                             .spin = arguments.spin});
  std::optional<LivePicture> picture;
  if (png_path) picture.emplace(*png_path, arguments.interval);

  ReadingReporter readings(arguments.interval);
  Json image;
  while (!receiver.has_ended()) {
    Buffer frame = receiver.next();
    const auto now = Clock::now();
    if (frame) {
      const bool is_first = receiver.announce_if_first(frame);
      if (is_first) image = image_json(frame.description());
      readings.add(frame_info(frame), now, is_first);
    }
    if (picture) picture->update(std::move(frame));
    readings.report_if_due(now);
  }
  const auto drawing = picture ? picture->finish() : std::nullopt;
  receiver.require_count();

  const FrameStatistics& total = readings.total();
  console::Lines lines{
      row("received",
          format_text("{}, {} missed", format_count(total.frames(), "frame"), total.missed()))};
  if (total.rate()) lines.push_back(row("rate", total.rate_and_latency()));
  if (drawing) lines.push_back(row("picture", drawing->summary));
  Json json{{"name", arguments.channel.name}};
  json.update(total.json());
  json["picture"] = drawing ? drawing->json : Json();
  json["image"] = image;
  console::report(json, lines);
}

}  // namespace cli
