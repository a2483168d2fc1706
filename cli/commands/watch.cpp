#include <optional>
#include <utility>

#include "base/console.hpp"
#include "commands/commands.hpp"
#include "live/feed.hpp"
#include "live/frame_notes.hpp"
#include "live/meter.hpp"
#include "live/painter.hpp"

namespace cli {
namespace {

using console::row;

// Reports on each interval's frames, and keeps the total.
class Readings {
 public:
  explicit Readings(Seconds interval) : interval_(interval) {}

  const Meter& total() const { return total_; }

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
    Json::Members members = recent_.json();
    members.insert(members.begin(), {{"sequence", sequence_}, {"age_s", silence}});
    console::report_reading(Json::object({{"reading", Json::object(members)}}),
                            text("frame {}: {}, {} missed", sequence_,
                                 recent_.frames() == 0 ? text("nothing new for {:.1f} s", silence)
                                                       : recent_.rate_and_latency(),
                                 total_.missed()));
    recent_ = {};
    reported_ = now;
  }

 private:
  Seconds interval_;
  Meter recent_;
  Meter total_;
  Clock::time_point reported_;
  // Of the last frame.
  uint64_t sequence_ = 0;
  Clock::time_point published_;
  Clock::time_point received_;
};

void watch(const Arguments& arguments) {
  const Seconds interval = arguments.seconds("--interval").value_or(Seconds(1));
  const auto png_path = arguments.optional("--png");
  Feed feed(arguments,
            {.quota = png_path ? Painter::kFramesHeld + 1 : 0, .spin = arguments.has("--spin")});
  std::optional<Painter> painter;
  if (png_path) painter.emplace(*png_path, interval);

  Readings readings(interval);
  Json image;
  while (!feed.has_ended()) {
    Buffer frame = feed.next();
    const auto now = Clock::now();
    if (frame) {
      const bool is_first = feed.introduce(frame);
      if (is_first) image = json_about(frame.description());
      readings.add(frame_info(frame), now, is_first);
    }
    if (painter) painter->update(std::move(frame));
    readings.report_if_due(now);
  }
  const auto drawing = painter ? painter->finish() : std::nullopt;
  feed.require_count();

  const Meter& total = readings.total();
  console::Lines lines{
      row("received", text("{}, {} missed", counted(total.frames(), "frame"), total.missed()))};
  if (total.rate()) lines.push_back(row("rate", total.rate_and_latency()));
  if (drawing) lines.push_back(row("picture", drawing->summary));
  Json::Members members = total.json();
  members.insert(members.begin(), {"name", feed.name()});
  members.insert(members.end(), {{"picture", drawing ? drawing->json : Json()}, {"image", image}});
  console::report(Json::object(members), lines);
}

}  // namespace

Command watch_command() {
  return {.name = "watch",
          .summary = "Show a channel's rate, latency and misses, without holding it back",
          .options = with_feed_options(
              {{"NAME", "", "The channel, which need not have a publisher yet", true},
               {.name = "--png",
                .value_name = "X.png",
                .help = "Keep a false-colour picture of the newest frame",
                .extension = ".png"},
               {"--interval", "SECONDS", "Between readings, and pictures; by default 1"},
               {"--spin", "", "Keep a core busy instead of sleeping, for the least latency"}}),
          .examples = R"(Examples:
  cuvis-cuda watch cam
  cuvis-cuda watch cam --png live.png --follow
  cuvis-cuda watch cam --count 100 --timeout 5 --json)",
          .run = watch};
}

}  // namespace cli
