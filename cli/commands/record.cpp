#include <optional>

#include "base/console.hpp"
#include "commands/commands.hpp"
#include "cube/description.hpp"
#include "live/feed.hpp"
#include "live/recording.hpp"

namespace cli {
namespace {

using console::row;

std::string summary_of(const Recording& recording) {
  return text("{}, {}", counted(recording.frames(), "frame"), readable_size(recording.bytes()));
}

void record(const Arguments& arguments) {
  const std::string& folder = arguments.required("DIR");
  Feed feed(arguments, {.policy = cuvis_cuda::Policy::kEvery});
  Recording recording(folder, arguments.has("--append"));
  Json image;
  try {
    while (!feed.has_ended()) {
      const Buffer frame = feed.next();
      if (!frame) continue;
      if (feed.introduce(frame)) image = json_about(frame.description());
      recording.add(frame, feed.name());
      console::show_status("Recorded " + summary_of(recording));
    }
    feed.require_count();
  } catch (const std::exception&) {
    if (recording.frames() == 0) throw;
    const Failure failure = current_failure();
    throw Failure(failure.kind(), text("{} ({} kept in {})", failure.what(),
                                       counted(recording.frames(), "whole frame"), folder));
  }

  console::Lines lines{row("recorded", summary_of(recording))};
  std::optional<std::string> first;
  std::optional<std::string> last;
  if (recording.frames() > 0) {
    first = recording.path_of(0);
    last = recording.path_of(recording.frames() - 1);
    lines.insert(lines.end(), {row("first", *first), row("last", *last)});
  }
  console::report(Json::object({{"name", feed.name()},
                                {"frames", recording.frames()},
                                {"bytes", recording.bytes()},
                                {"first", first},
                                {"last", last},
                                {"image", image}}),
                  lines);
}

}  // namespace

Command record_command() {
  return {.name = "record",
          .summary = "Write every frame of a channel as an ENVI file",
          .options = with_feed_options(
              {{"NAME", "", "The channel, which need not have a publisher yet", true},
               {"DIR", "", "The folder for the files, which is created", true},
               {"--append", "", "Go on after an earlier recording in the folder"}}),
          .examples =
              R"(Once it is attached no frame is lost: the publisher waits if the disk is too slow.
To be sure of the first frame too, publish with --wait 1.

Examples:
  cuvis-cuda record cam run
  cuvis-cuda record cam run --append --count 100
  cuvis-cuda record cam run --follow --json)",
          .run = record};
}

}  // namespace cli
