#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include "channel_end.hpp"
#include "interpreter.hpp"

namespace cuvis_cuda::python {
namespace {

using namespace nb::literals;

Timeout limit_of(Seconds timeout) {
  return timeout ? Timeout(Deadline(timeout).remaining()) : std::nullopt;
}

template <class Worker>
bool wait_for_end(const Worker& worker, Seconds timeout) {
  const Deadline deadline(timeout);
  while (!file_call([&] { return worker.wait(std::min(kSignalInterval, deadline.remaining())); })) {
    if (deadline.remaining().count() == 0) return false;
    check_signals();
  }
  return true;
}

template <class Worker>
nb::class_<Worker> bind_worker(nb::module_& module, const char* name) {
  return nb::class_<Worker>(module, name)
      .def("wait", wait_for_end<Worker>, "timeout"_a.none())
      .def("stop", &Worker::stop, nb::call_guard<GilReleased>())
      .def("description", &Worker::description);
}

Recorder start_recorder(const std::string& name, const std::string& folder, bool append,
                        bool follow, uint64_t count, Seconds timeout) {
  const RecorderOptions options{append, follow, count, limit_of(timeout)};
  return without_gil([&] { return Recorder(name, folder, options); });
}

Player start_player(const std::string& name, int device, const std::vector<std::string>& paths,
                    bool loop, bool as_lines, double rate, uint64_t count, uint32_t subscribers,
                    Seconds timeout, uint64_t cache_bytes, uint64_t first_line, uint64_t lines,
                    uint32_t slots, int backend, bool live, nb::handle conversion) {
  const auto plan = conversion.is_none() ? nullptr : conversion_in(conversion);
  const PlayerOptions options{.loop = loop,
                              .as_lines = as_lines,
                              .rate = rate,
                              .count = count,
                              .subscribers = subscribers,
                              .timeout = limit_of(timeout),
                              .cache_bytes = cache_bytes,
                              .first_line = first_line,
                              .lines = lines,
                              .publisher = {slots, Backend{backend}, live, plan.get()},
                              .progress = relay_progress(Py_None)};
  return file_call([&] { return Player(name, device, paths, options); });
}

}  // namespace

void bind_recording(nb::module_& module) {
  bind_worker<Recorder>(module, "Recorder").def("info", [](const Recorder& self) {
    const RecorderInfo info = self.info();
    return nb::make_tuple(info.recorded, info.missed, info.restarts, info.bytes, info.first_file,
                          info.last_file);
  });
  bind_worker<Player>(module, "Player")
      .def("info",
           [](const Player& self) {
             const PlayerInfo info = self.info();
             return nb::make_tuple(info.published, info.length,
                                   std::chrono::duration<double>(info.duration).count());
           })
      .def("channel_info", [](const Player& self) { return info_as_tuple(self.channel_info()); });
  module.def("start_recorder", start_recorder, "name"_a, "folder"_a, "append"_a, "follow"_a,
             "count"_a, "timeout"_a.none());
  module.def("start_player", start_player, "name"_a, "device"_a, "paths"_a, "loop"_a, "as_lines"_a,
             "rate"_a, "count"_a, "subscribers"_a, "timeout"_a.none(), "cache_bytes"_a,
             "first_line"_a, "lines"_a, "slots"_a, "backend"_a, "live"_a, "conversion"_a.none());
  module.def("player_source", [](const std::vector<std::string>& paths, bool as_lines) {
    bool is_lines = false;
    const nb::tuple file = describe_file([&] {
      PlayerSource source = Player::source(paths, as_lines);
      is_lines = source.is_lines;
      return std::move(source.file);
    });
    return nb::make_tuple(file, is_lines);
  });
}

}  // namespace cuvis_cuda::python
