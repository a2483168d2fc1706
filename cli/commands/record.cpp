#include "commands/commands.hpp"
#include "common/json.hpp"
#include "cube/description.hpp"
#include "live/frame_receiver.hpp"
#include "live/recording.hpp"

namespace cli {
namespace {

std::string format_summary(const Recording& recording) {
  return format_text("{}, {}", format_count(recording.frames(), "frame"),
                     format_size(recording.bytes()));
}

}  // namespace

void run_record(const RecordArguments& arguments) {
  const std::string& folder = arguments.folder;
  FrameReceiver receiver(arguments.channel, {.policy = cuvis_cuda::Policy::kEvery});
  Recording recording(folder, arguments.append);
  Json image;
  try {
    while (!receiver.has_ended()) {
      const Buffer frame = receiver.next();
      if (!frame) continue;
      if (receiver.announce_if_first(frame)) image = image_json(frame.description());
      recording.add(frame, arguments.channel.name);
      console::show_status("Recorded " + format_summary(recording));
    }
    receiver.require_count();
  } catch (const std::exception&) {
    if (recording.frames() == 0) throw;
    const Failure failure = current_failure();
    throw Failure(failure.kind(),
                  format_text("{} ({} kept in {})", failure.what(),
                              format_count(recording.frames(), "whole frame"), folder));
  }

  console::Lines lines{row("recorded", format_summary(recording))};
  std::optional<std::string> first;
  std::optional<std::string> last;
  if (recording.frames() > 0) {
    first = recording.path_of(0);
    last = recording.path_of(recording.frames() - 1);
    lines.insert(lines.end(), {row("first", *first), row("last", *last)});
  }
  console::report({{"name", arguments.channel.name},
                   {"frames", recording.frames()},
                   {"bytes", recording.bytes()},
                   {"first", first},
                   {"last", last},
                   {"image", image}},
                  lines);
}

}  // namespace cli
