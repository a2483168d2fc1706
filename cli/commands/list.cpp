#include <algorithm>

#include "commands/commands.hpp"
#include "common/interrupt.hpp"
#include "common/json.hpp"
#include "cube/description.hpp"
#include "cube/device.hpp"
#include "cuvis_cuda/channel.hpp"

namespace cli {
namespace {

using Cells = std::vector<std::string>;

// One channel, as a row of the table and as JSON.
struct Listing {
  Cells cells;
  Json json;
};

Listing make_listing(const std::string& name, const cuvis_cuda::ChannelInfo& channel) {
  const auto& [geometry, device, backend, slots, slots_needed, subscribers, pid, published, live,
               images] = channel;
  std::string kind = live ? "live " : "";
  kind += geometry.height == 0 ? "lines" : "frames";
  if (images > 1) kind += format_text(" of {} images", images);
  return {{name, kind, format_shape(geometry), device_name(device), backend_name(backend),
           format_text("{} of {}", slots_needed, slots), format_text("{}", subscribers),
           format_text("{}", published), format_text("{}", pid)},
          {{"name", name},
           {"lines", geometry.height == 0},
           {"live", live},
           {"images", images},
           {"device", device_json(device)},
           {"backend", backend_name(backend)},
           {"slots", slots},
           {"slots_needed", slots_needed},
           {"subscribers", subscribers},
           {"frames", published},
           {"pid", pid},
           {"image", image_json({geometry})},
           {"error", Json()}}};
}

Listing make_listing(const std::string& name, const Failure& failure) {
  return {{name, failure.what()}, {{"name", name}, {"error", failure_json(failure)}}};
}

// A row's last cell does not count towards the column's width, because it may be a long error.
console::Lines format_table(const std::vector<Cells>& rows) {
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
      line += format_text("{:<{}}  ", cells[column], widths[column]);
    }
    lines.push_back(line + cells.back());
  }
  return lines;
}

}  // namespace

void run_list(const ListArguments& arguments) {
  const auto timeout =
      std::chrono::ceil<std::chrono::milliseconds>(std::min(arguments.timeout, Seconds(3600)));
  std::vector<Cells> rows{{"name", "kind", "frame", "device", "backend", "slots needed",
                           "subscribers", "published", "process"}};
  std::vector<Json> channels;
  const auto add = [&](const Listing& listing) {
    rows.push_back(listing.cells);
    channels.push_back(listing.json);
  };
  for (const std::string& name : cuvis_cuda::channel_names()) {
    try {
      add(make_listing(name, cuvis_cuda::channel_info(name, timeout)));
    } catch (const cuvis_cuda::Error& error) {
      const bool has_just_ended = error.status() == status_not_available;
      if (!has_just_ended) add(make_listing(name, current_failure()));
    }
    interrupt::throw_if_caught();
  }
  if (channels.empty()) console::note("No channel has a publisher.");
  console::report({{"channels", channels}},
                  channels.empty() ? console::Lines{} : format_table(rows));
}

}  // namespace cli
