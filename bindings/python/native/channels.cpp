#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include "channel_end.hpp"
#include "views.hpp"

namespace cuvis_cuda::python {

ChannelInfo query_channel(const std::string& name, Seconds timeout) {
  using std::chrono::milliseconds;
  return interruptibly(timeout, kRequestInterval, [&](milliseconds limit) {
    return channel_info(name, std::max(limit, milliseconds(1)));  // 0 would mean the default
  });
}

nb::tuple info_as_tuple(const ChannelInfo& info) {
  return nb::make_tuple(as_tuple(info.geometry), info.device, static_cast<int>(info.backend),
                        info.slots, info.slots_needed, info.subscribers, info.pid, info.published,
                        info.live, info.images);
}

void bind_channels(nb::module_& module) {
  using namespace nb::literals;
  bind_publisher(module);
  bind_subscriber(module);
  module.def("channel_names", channel_names, nb::call_guard<GilReleased>());
  module.def(
      "channel_info",
      [](const std::string& name, Seconds timeout) {
        return info_as_tuple(query_channel(name, timeout));
      },
      "name"_a, "timeout"_a.none());
}

}  // namespace cuvis_cuda::python
