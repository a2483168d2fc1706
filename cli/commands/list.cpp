#include <algorithm>
#include <vector>

#include "base/console.hpp"
#include "base/interrupt.hpp"
#include "commands/commands.hpp"
#include "cube/description.hpp"
#include "cube/placement.hpp"
#include "cuvis_cuda/channel.hpp"

namespace cli {
namespace {

using Cells = std::vector<std::string>;

struct Listing {
  Cells cells;
  Json json;
};

Listing listing_of(const std::string& name, const cuvis_cuda::ChannelInfo& channel) {
  const auto& [geometry, device, backend, slots, slots_needed, subscribers, pid, published] =
      channel;
  return {{name, shape_of(geometry), device_word(device), backend_word(backend),
           text("{} of {}", slots_needed, slots), text("{}", subscribers), text("{}", published),
           text("{}", pid)},
          Json::object({{"name", name},
                        {"device", device_json(device)},
                        {"backend", backend_word(backend)},
                        {"slots", slots},
                        {"slots_needed", slots_needed},
                        {"subscribers", subscribers},
                        {"frames", published},
                        {"pid", pid},
                        {"image", json_about({geometry})},
                        {"error", Json()}})};
}

Listing listing_of(const std::string& name, const Failure& failure) {
  return {{name, failure.what()}, Json::object({{"name", name}, {"error", json_about(failure)}})};
}

// A row's last cell widens no column, so a long reason leaves the table as it is.
console::Lines table_of(const std::vector<Cells>& rows) {
  std::vector<size_t> widths(rows.front().size());
  for (const Cells& cells : rows) {
    for (size_t column = 0; column + 1 < cells.size(); ++column) {
      widths[column] = std::max(widths[column], cells[column].size());
    }
  }
  console::Lines lines;
  for (const Cells& cells : rows) {
    std::string line;
    for (size_t column = 0; column + 1 < cells.size(); ++column) {
      line += text("{:<{}}  ", cells[column], widths[column]);
    }
    lines.push_back(line + cells.back());
  }
  return lines;
}

void list(const Arguments& arguments) {
  const auto timeout = std::chrono::ceil<std::chrono::milliseconds>(
      std::min(arguments.seconds("--timeout").value_or(Seconds(1)), Seconds(3600)));
  std::vector<Cells> rows{
      {"name", "frame", "device", "backend", "slots needed", "subscribers", "frames", "process"}};
  std::vector<Json> channels;
  const auto add = [&](const Listing& listing) {
    rows.push_back(listing.cells);
    channels.push_back(listing.json);
  };
  for (const std::string& name : cuvis_cuda::channel_names()) {
    try {
      add(listing_of(name, cuvis_cuda::channel_info(name, timeout)));
    } catch (const cuvis_cuda::Error& error) {
      const bool has_just_ended = error.status() == status_not_available;
      if (!has_just_ended) add(listing_of(name, current_failure()));
    }
    interrupt::throw_if_caught();
  }
  if (channels.empty()) console::note("No channel has a publisher.");
  console::report(Json::object({{"channels", Json::array(channels)}}),
                  channels.empty() ? console::Lines{} : table_of(rows));
}

}  // namespace

Command list_command() {
  return {.name = "list",
          .summary = "List the channels that have a publisher",
          .options = {{"--timeout", "SECONDS", "How long a publisher may take; by default 1"}},
          .examples = R"(Examples:
  cuvis-cuda list
  cuvis-cuda list --json)",
          .run = list};
}

}  // namespace cli
