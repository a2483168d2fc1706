#include <algorithm>

#include "commands/commands.hpp"
#include "common/interrupt.hpp"
#include "common/json.hpp"
#include "conversion/converter.hpp"
#include "cuvis_cuda/memory.hpp"
#include "cuvis_cuda/recording.hpp"
#include "live/waiting.hpp"

namespace cli {
namespace {

using cuvis_cuda::Player;
using cuvis_cuda::PlayerInfo;

std::optional<double> rate_of(const PlayerInfo& sent) {
  if (sent.published < 2) return std::nullopt;
  return static_cast<double>(sent.published - 1) / Seconds(sent.duration).count();
}

std::string format_summary(const PlayerInfo& sent, bool is_lines) {
  const auto rate = rate_of(sent);
  return format_count(sent.published, unit_name(is_lines)) +
         (rate ? format_text(" in {:.2f} s, {}", Seconds(sent.duration).count(),
                             format_rate(*rate, is_lines))
               : "");
}

// The library has no kind of error for files that do not fit each other, and the program has.
Failure with_mismatch_as_kind(const Failure& failure) {
  const bool is_mismatch = std::string_view(failure.what()).starts_with("a file does not match ");
  return {is_mismatch ? "mismatch" : failure.kind(), failure.what()};
}

cuvis_cuda::PlayerOptions player_options_for(const PublishArguments& arguments, Backend backend) {
  const auto& cache = arguments.cache_megabytes;
  return {.loop = arguments.loop,
          .as_lines = arguments.as_lines,
          .rate = arguments.rate,
          .count = arguments.count.value_or(0),
          .subscribers = arguments.subscribers,
          .timeout = as_timeout(arguments.timeout),
          .cache_bytes = cache ? std::max<uint64_t>(*cache * uint64_t{1'000'000}, 1) : 0,
          .publisher = {.slots = arguments.slots, .backend = backend, .live = arguments.live}};
}

Player start_player(const PublishArguments& arguments, ConversionArguments conversion,
                    DeviceAndBackend location) {
  auto options = player_options_for(arguments, location.backend);
  std::optional<Converter> converter;
  if (arguments.converts) {
    auto [file, is_lines] = Player::source(arguments.files, arguments.as_lines);
    if (is_lines) {
      // The conversion sees one line at a time, so the player chooses the lines.
      const IndexRange lines = std::exchange(conversion.lines, {});
      options.first_line = lines.first - 1;
      options.lines = lines.last ? *lines.last - options.first_line : 0;
      file.description.geometry.height = 1;
    }
    options.publisher.conversion =
        &converter.emplace(conversion, file.header_path, file.description, location.device).plan();
  }
  ProgressBar bar("Reading files");
  options.progress = [&](uint64_t done, uint64_t total) {
    bar.update(done, total);
    return true;
  };
  try {
    return {arguments.name, location.device, arguments.files, options};
  } catch (const cuvis_cuda::Error&) {
    throw with_mismatch_as_kind(current_failure());
  }
}

void show_progress_until_end(const Player& player, uint32_t awaited, bool is_lines) {
  const auto start = Clock::now();
  while (!player.wait(kPollInterval)) {
    if (interrupt::caught() != 0) player.stop();
    interrupt::throw_if_caught();
    const PlayerInfo sent = player.info();
    const Seconds waited = Clock::now() - start;
    if (sent.published > 0) {
      console::show_status(
          format_text("{}, {}", format_summary(sent, is_lines),
                      format_count(player.channel_info().subscribers, "subscriber")));
    } else if (awaited > 0 && waited >= Seconds(1)) {
      console::show_status(format_text("Waiting {:.0f} s for {}", waited.count(),
                                       format_count(awaited, "subscriber")));
    }
  }
}

}  // namespace

void run_publish(const PublishArguments& arguments) {
  const std::string& name = arguments.name;
  const ConversionArguments conversion = checked(arguments.conversion);
  const DeviceAndBackend location = choose_device(arguments);
  const Player player = start_player(arguments, conversion, location);
  cuvis_cuda::trim(location.device);

  const cuvis_cuda::ChannelInfo channel = player.channel_info();
  const bool is_lines = channel.geometry.height == 0;
  Geometry unit = channel.geometry;
  if (is_lines) unit.height = 1;
  const uint64_t bytes = sizes_of(unit).total;
  const std::string backend = backend_name(channel.backend);
  console::note(format_text("Publishing {} ({}{}) as {}, in {} slots on {}, backend {}.",
                            format_shape(channel.geometry), format_size(bytes),
                            is_lines ? " a line" : "", name, channel.slots,
                            describe_device(location.device), backend));

  const bool has_end = arguments.count || !arguments.loop;
  try {
    show_progress_until_end(player, arguments.subscribers, is_lines);
  } catch (const std::exception&) {
    const Failure failure = with_mismatch_as_kind(current_failure());
    if (failure.kind() != "cancelled" || has_end) {
      throw Failure(failure.kind(),
                    format_text("{} (after {})", failure.what(),
                                format_count(player.info().published, unit_name(is_lines))));
    }
  }
  if (has_end && arguments.subscribers == 0 && player.channel_info().subscribers == 0) {
    console::note("The channel ends with no subscriber; --wait 1 waits for one, --loop goes on.");
  }
  const PlayerInfo sent = player.info();
  console::report({{"name", name},
                   {"device", device_json(location.device)},
                   {"backend", backend},
                   {"slots", channel.slots},
                   {"bytes", bytes},
                   {"frames", sent.published},
                   {"fps", rate_of(sent)},
                   {"image", image_json(player.description())}},
                  {row("published", format_summary(sent, is_lines))});
}

}  // namespace cli
