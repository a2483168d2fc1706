#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "cli/channel.hpp"

namespace test {
namespace {

// Channels that other tests and programs do not see.
struct PrivateChannels {
  Words publish(const std::string& name) const {
    return program_with_notes(
        {"publish", name, cubes.headers[0], "--wait=1", "--slots=6", "--device", device_word()});
  }

  Cubes cubes{1};
  TemporaryFolder folder;
  Words environment{"CUVIS_CUDA_SOCKET_DIR=" + folder.path()};
};

}  // namespace

TEST_CASE("list describes a channel as it is now") {
  const TemporaryFolder folder;
  setenv("CUVIS_CUDA_SOCKET_DIR", folder.path().c_str(), 1);
  const Camera camera(frame_description(), 7);
  const cc::Subscriber subscriber(channel_name());
  camera.send(3);
  CHECK_EQ(
      query(output_of({"list", "--json"}),
            "*[(c['name'], c['slots'], c['slots_needed'], c['subscribers'], c['frames'], c['pid'], "
            "str(c['device']), c['image']['width'], c['error']) "
            "for c in d['channels']]"),
      "('" + channel_name() + "', 7, 4, 1, 3, " + std::to_string(getpid()) + ", '" + device_word() +
          "', 7, None)");
}

TEST_CASE("list shows a stopped publisher with the reason, and leaves out a dead one") {
  const PrivateChannels channels;
  Process stopped(channels.publish("a"), channels.environment);
  Process dead(channels.publish("b"), channels.environment);
  Process living(channels.publish("camera"), channels.environment);
  for (Process* process : {&stopped, &dead, &living}) read_until(*process, "Publishing");
  stopped.signal(SIGSTOP);
  await_stop(stopped);
  dead.signal(SIGKILL);
  dead.finish();

  CHECK_EQ(query(output_of({"list", "--json", "--timeout=2"}, channels.environment),
                 "[(c['name'], c['error'] and c['error']['kind']) for c in d['channels']]"),
           "[('a', 'timeout'), ('camera', None)]");
  const std::string table = output_of({"list", "--timeout=2"}, channels.environment);
  CHECK_HOLDS(table, "name    kind    frame             device  backend  slots needed  ");
  CHECK_HOLDS(table, "\na       ");
  CHECK_HOLDS(table, "\ncamera  frames  7 x 5 x 3 uint16  " + device_word());
  CHECK_HOLDS(table,
              "2 of 6        0            0          " + std::to_string(living.pid()) + "\n");
}

TEST_CASE("list with no channel prints none, and succeeds") {
  const PrivateChannels channels;
  CHECK_EQ(output_of({"list"}, channels.environment), "");
  CHECK_EQ(output_of({"list", "--json"}, channels.environment), "{\"channels\": []}\n");
}

}  // namespace test
