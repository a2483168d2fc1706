#include <filesystem>

#include "commands/commands.hpp"
#include "common/interrupt.hpp"
#include "common/json.hpp"
#include "cube/description.hpp"
#include "cuvis_cuda/recording.hpp"
#include "live/waiting.hpp"

namespace cli {
namespace {

using cuvis_cuda::Recorder;
using cuvis_cuda::RecorderInfo;

std::string format_summary(const RecorderInfo& info) {
  return format_text("{}, {}{}", format_count(info.recorded, unit_name(info.is_lines)),
                     format_size(info.bytes),
                     info.missed == 0 ? "" : format_text(", {} missed", info.missed));
}

// The result is empty if the user interrupts the wait for a publisher that does not answer.
Recorder start_recorder(const RecordArguments& arguments) {
  const ReceiverArguments& channel = arguments.channel;
  const auto start = Clock::now();
  PublisherProbe probe(channel.name);
  while (!probe.ask() && probe.is_silent()) {
    probe.explain();
    if (interrupt::caught() != 0) return {};
    channel.require_patience(start);
  }
  Recorder recorder(channel.name, arguments.folder,
                    {.append = arguments.append,
                     .follow = channel.follow,
                     .count = channel.count.value_or(0),
                     .timeout = as_timeout(channel.timeout)});
  if (recorder.info().state == cuvis_cuda::SubscriberState::kWaiting) probe.explain();
  return recorder;
}

void show_progress_until_end(const Recorder& recorder, const std::string& name) {
  bool has_announced = false;
  while (!recorder.wait(kPollInterval) && interrupt::caught() == 0) {
    const RecorderInfo info = recorder.info();
    if (info.recorded == 0) continue;
    if (!std::exchange(has_announced, true)) {
      console::note(format_text("Recording {} from {}.",
                                format_shape(recorder.description().geometry), name));
    }
    console::show_status("Recorded " + format_summary(info));
  }
}

RecorderInfo record_until_end(const Recorder& recorder, const RecordArguments& arguments) try {
  try {
    show_progress_until_end(recorder, arguments.channel.name);
    recorder.stop();
  } catch (const cuvis_cuda::PublisherDied&) {
    // The same Ctrl-C may have killed the publisher.
    if (interrupt::caught() == 0) throw;
  }
  RecorderInfo info = recorder.info();
  arguments.channel.require_count(info.recorded, unit_name(info.is_lines));
  return info;
} catch (const std::exception&) {
  const RecorderInfo info = recorder.info();
  if (info.recorded == 0) throw;
  const Failure failure = current_failure();
  const std::string unit = format_text("whole {}", unit_name(info.is_lines));
  throw Failure(failure.kind(), format_text("{} ({} kept in {})", failure.what(),
                                            format_count(info.recorded, unit), arguments.folder));
}

}  // namespace

void run_record(const RecordArguments& arguments) {
  const ReceiverArguments& channel = arguments.channel;
  const Recorder recorder = start_recorder(arguments);
  if (!recorder) channel.require_count(0, "frame");
  const RecorderInfo info = recorder ? record_until_end(recorder, arguments) : RecorderInfo{};

  console::Lines lines{row("recorded", format_summary(info))};
  std::optional<std::string> first;
  std::optional<std::string> last;
  Json image;
  if (info.recorded > 0) {
    const std::filesystem::path folder = arguments.folder;
    first = folder / info.first_file;
    last = folder / info.last_file;
    image = image_json(recorder.description());
    if (info.is_lines && first == last) {
      lines.push_back(row("scan", *first));
    } else {
      lines.insert(lines.end(), {row("first", *first), row("last", *last)});
    }
  }
  console::report({{"name", channel.name},
                   {"frames", info.recorded},
                   {"missed", info.missed},
                   {"restarts", info.restarts},
                   {"bytes", info.bytes},
                   {"first", first},
                   {"last", last},
                   {"image", image}},
                  lines);
}

}  // namespace cli
