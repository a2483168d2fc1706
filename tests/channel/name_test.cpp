#include <array>
#include <cstdlib>

#include "channel/channels.hpp"

using namespace test;

namespace {

constexpr int kHost = CUVIS_CUDA_DEVICE_HOST;

bool is_failure(const std::string& answer, int kind) {
  return answer.starts_with(std::to_string(kind) + " ");
}

}  // namespace

#define NAMES_ALONE() SKIP_UNLESS(on_host(), "names and users are the same with any device")

TEST_CASE("channel: a name that is in use, too long or oddly spelled is refused") {
  NAMES_ALONE();
  const Pub first = make_publisher();
  Pub second;
  CHECK_FAILS(try_publisher(second), IN_USE, channel(), "already has a publisher");
  std::string longest = channel();
  longest.resize(CUVIS_CUDA_CHANNEL_MAX_NAME, '.');
  CHECK_FAILS(try_publisher(second, 0, kAuto, (longest + "x").c_str()), LIMIT, "up to 64",
              "has 65");
  for (const char* name : {"", "a/b", "..", "-x", "a b", "caf\xc3\xa9", "a\n"}) {
    CHECK_FAILS(try_publisher(second, 0, kAuto, name), ARGUMENT, "no name for a channel");
    CHECK_FAILS(cuvis_cuda_subscriber_create(name, nullptr, Sub().out()), ARGUMENT, "no name");
  }
  CHECK_FAILS(try_publisher(second, 0, kAuto, nullptr), ARGUMENT, "i_name is NULL");
  REQUIRE_OK(try_publisher(second, 0, kAuto, longest.c_str()));
}

TEST_CASE("channel: the longest name works in a deep socket folder, with many files open") {
  NAMES_ALONE();
  NEEDS_OWN_PROCESS();
  const TemporaryFolder top;
  const std::string folder = top / std::string(120, 'x');
  std::filesystem::create_directory(folder);
  REQUIRE(setenv("CUVIS_CUDA_SOCKET_DIR", folder.c_str(), 1) == 0);
  // The folder is reached by its file's number, whose digits take room from the name.
  while (open_files() < 110) REQUIRE(dup(STDERR_FILENO) >= 0);
  const std::string longest(CUVIS_CUDA_CHANNEL_MAX_NAME, 'n');
  Pub publisher;
  REQUIRE_OK(try_publisher(publisher, 7, kAuto, longest.c_str()));
  auto info = sized<cuvis_cuda_channel_info_t>();
  REQUIRE_OK(cuvis_cuda_channel_get_info(longest.c_str(), kLong, &info));
  CHECK(info.slots == 7);
}

TEST_CASE("channel: it is listed and described while it has a publisher") {
  Peer observer;
  Pub publisher = make_publisher(7);
  const Sub subscriber = subscribe(kLatest, 3);
  send(publisher, 4);
  const std::string entry = std::string(channel()) + ";";
  const std::string listed = observer.ask("list");
  CHECK((has(listed, entry) && listed.find(entry) == listed.rfind(entry)));
  auto info = sized<cuvis_cuda_channel_info_t>();
  REQUIRE_OK(cuvis_cuda_channel_get_info(channel(), 0, &info));
  CHECK((info.width == 5 && info.height == 3 && info.channels == 7));
  CHECK((info.format == CUVIS_CUDA_FORMAT_UINT16 && info.device == device()));
  CHECK((info.slots == 7 && info.slots_needed == 5 && info.subscribers == 1));
  CHECK((info.published == 4 && std::cmp_equal(info.pid, getpid())));

  publisher.reset();
  CHECK_FALSE(has(observer.ask("list"), entry));
  CHECK_FAILS(cuvis_cuda_channel_get_info(channel(), kLong, &info), NOT_FOUND, "no publisher");
}

TEST_CASE("channel: in a socket folder, one of many rivals takes a killed publisher's name") {
  NAMES_ALONE();
  const TemporaryFolder top;
  const std::string folder = top / std::string(120, 'x');
  std::filesystem::create_directory(folder);
  const Words shared{"CUVIS_CUDA_SOCKET_DIR=" + folder};
  Peer killed(shared);
  std::array rivals{Peer(shared), Peer(shared), Peer(shared), Peer(shared)};
  REQUIRE(killed.publish() == "ok");
  CHECK(rivals[0].ask("list") == std::string(channel()) + ";");
  killed.kill();
  for (Peer& rival : rivals) CHECK(rival.ask("list") == "");

  for (const Peer& rival : rivals) rival.write_line(std::string("publish ") + channel() + " -1 0");
  int winners = 0;
  for (Peer& rival : rivals) {
    const std::string answer = rival.read_line();
    winners += answer == "ok" ? 1 : 0;
    CHECK_MESSAGE((answer == "ok" || is_failure(answer, CUVIS_CUDA_ERROR_IN_USE)), answer);
  }
  CHECK(winners == 1);
  for (Peer& rival : rivals) REQUIRE(rival.ask("close") == "ok");
  for (Peer& rival : rivals) rival.finish();
  CHECK(names_in(folder).empty());
}

TEST_CASE("channel: in a socket folder, a publisher admits subscribers all through a slow exit") {
  NAMES_ALONE();
  const TemporaryFolder folder;
  const Words shared{"CUVIS_CUDA_SOCKET_DIR=" + folder.path()};
  Peer camera(shared);
  Peer reader(shared);
  REQUIRE(camera.publish() == "ok");
  REQUIRE(camera.ask("exit_slowly") == "exiting");
  REQUIRE(reader.subscribe(kEvery) == "ok");
  CHECK(camera.finish().status == 0);
  CHECK(is_failure(reader.ask("take"), CUVIS_CUDA_ERROR_CLOSED));

  Peer successor(shared);
  REQUIRE(successor.publish() == "ok");
  REQUIRE(successor.ask("close") == "ok");
  successor.finish();
  CHECK(names_in(folder.path()).empty());
}

TEST_CASE("channel: in a socket folder, an exit handler can free a publisher and make another") {
  NAMES_ALONE();
  const TemporaryFolder folder;
  const Words shared{"CUVIS_CUDA_SOCKET_DIR=" + folder.path()};
  Peer camera(shared);
  Peer reader(shared);
  REQUIRE(camera.ask("serve_during_exit") == "ok");
  REQUIRE(camera.publish() == "ok");
  SUBCASE("with none open as the exit begins") {
    REQUIRE(camera.ask("close") == "ok");
    REQUIRE(camera.ask("exit") == "exiting");
    REQUIRE(camera.publish() == "ok");
  }
  SUBCASE("with one open") { REQUIRE(camera.ask("exit") == "exiting"); }
  REQUIRE(reader.subscribe(kEvery) == "ok");
  REQUIRE(camera.ask("send", 1) == "ok");
  CHECK(reader.ask("take") == "1");
  REQUIRE(camera.ask("close") == "ok");
  CHECK(camera.finish().status == 0);
  CHECK(names_in(folder.path()).empty());
}

TEST_CASE("channel: containers with a shared folder stream frames, and notice a kill") {
  SKIP_UNLESS(can_contain(), "needs the right to create namespaces");
  const TemporaryFolder folder;
  const Words shared{"CUVIS_CUDA_SOCKET_DIR=" + folder.path()};
  Peer camera(shared, in_container());
  Peer reader(shared, in_container());
  REQUIRE(camera.publish() == "ok");
  REQUIRE(reader.subscribe(kEvery) == "ok");
  REQUIRE(camera.ask("send", 10) == "ok");
  CHECK(reader.ask("take") == "1");
  reader.kill();
  CHECK(camera.ask("send", 10) == "ok");
}

TEST_CASE("channel: each end refuses another user, until that user is listed") {
  NAMES_ALONE();
  SKIP_UNLESS(geteuid() == 0, "needs root to become other users");
  const auto attach_between = [](const std::string& camera_trusts,
                                 const std::string& reader_trusts) {
    Peer camera({"CUVIS_CUDA_TRUSTED_UIDS=" + camera_trusts});
    Peer reader({"CUVIS_CUDA_TRUSTED_UIDS=" + reader_trusts});
    REQUIRE(camera.ask("become", 4001) == "ok");
    REQUIRE(reader.ask("become", 4002) == "ok");
    REQUIRE(camera.publish(kAuto, kHost) == "ok");
    const std::string answer = reader.subscribe(kEvery);
    CHECK(camera.ask("send", answer == "ok" ? 1 : 20) == "ok");
    return answer == "ok" ? reader.ask("take") : answer;
  };
  for (const std::string& refusal : {attach_between("", "4001"), attach_between("4002", "")}) {
    CAPTURE(refusal);
    CHECK(is_failure(refusal, CUVIS_CUDA_ERROR_PERMISSION));
    CHECK((has(refusal, "4001") && has(refusal, "4002") && has(refusal, "TRUSTED_UIDS")));
  }
  CHECK(attach_between("4002", "4001") == "1");
}
