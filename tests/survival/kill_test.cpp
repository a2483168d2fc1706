#include <sys/shm.h>

#include <csignal>

#include "channel/stress.hpp"
#include "support/sharing.hpp"
#include "survival/baseline.hpp"
#include "survival/roles.hpp"
#include "survival/scale.hpp"

using namespace test;
using namespace survival;

namespace {

using Clock = std::chrono::steady_clock;

// The simulated driver needs three calls to make a segment that ends with its process.
void remove_segments_of(pid_t killed, time_t started) {
  shm_info table{};
  const int last = shmctl(0, SHM_INFO, reinterpret_cast<shmid_ds*>(&table));
  for (int index = 0; index <= last; ++index) {
    shmid_ds segment{};
    const int id = shmctl(index, SHM_STAT, &segment);
    if (id >= 0 && segment.shm_cpid == killed && segment.shm_ctime >= started &&
        segment.shm_nattch == 0) {
      shmctl(id, IPC_RMID, nullptr);
    }
  }
}

// This process plays one role, while process after process in the other is stopped or killed. The
// kinds of channel take turns, and the survivor keeps its end of each.
class Duel {
 public:
  Duel(std::string victim, std::string survivor)
      : victim_(std::move(victim)),
        survivor_(std::move(survivor)),
        kinds_(victim_ == "publisher" || victim_ == "subscriber" ? kKinds : 1),
        path_(folder_.write("board", std::string(sizeof(Noticeboard), '\0'))),
        board_(Noticeboard::in(path_)) {}

  void run(const std::vector<int>& through) {
    for (const int backend : through) fight(backend, backend == through.front() ? kinds_ : 1, 1);
    const std::string baseline = footprint_at_rest();
    const uint64_t resident = resident_bytes();
    const uint64_t on_device = gpu_bytes_in_use();
    kills_ = stops_ = 0;

    const uint64_t rounds = scaled(250);
    for (const int backend : through) {
      fight(backend, (rounds + through.size() - 1) / through.size(), 0);
    }
    std::printf("%lu %ss killed, %lu of them stopped first; %lu cubes checked; back at %s\n",
                kills_, victim_.c_str(), stops_, board_.checked.load(), baseline.c_str());
    if (victim_ == "publisher") CHECK(board_.followed > 0);
    CHECK(footprint_nearest(baseline) == baseline);
    CHECK(eventually([&] { return gpu_bytes_in_use() <= on_device + gpu_slack(); }));
    if (!kIsSanitized) CHECK(resident_bytes() < resident + (on_gpu() ? 16 : 2) * kMiB);
  }

 private:
  static std::string channel_of(size_t kind) {
    return "survival-" + std::to_string(getpid()) + "-" + std::to_string(kind);
  }

  void fight(int backend, uint64_t rounds, uint64_t fewest_checks) {
    CAPTURE(backend);
    std::vector<std::unique_ptr<Role>> roles;
    while (roles.size() < kinds_) {
      roles.push_back(
          play(survivor_, {board_, channel_of(roles.size()), static_cast<Kind>(roles.size()),
                           backend, dice_.below(UINT32_MAX), false}));
    }
    for (uint64_t round = 0; round < rounds; ++round) {
      CAPTURE(round);
      const size_t kind = round % kinds_;
      const auto& role = roles[kind];
      const time_t started = std::time(nullptr);
      Process victim({built("bin/test_survival_victim"), victim_, path_, channel_of(kind),
                      std::to_string(kind), std::to_string(backend),
                      std::to_string(dice_.below(UINT32_MAX))});
      REQUIRE(victim.read_line() == "ready");
      bool is_moving = advance(*role, fewest_checks + dice_.below(4));
      if (dice_.one_in(3)) {
        strike(*role, victim, SIGSTOP);
        ++stops_;
        if (dice_.one_in(2)) {
          victim.signal(SIGCONT);
          is_moving = is_moving && advance(*role, 3);
        }
      }
      strike(*role, victim, SIGKILL);
      ++kills_;
      const pid_t pid = victim.pid();
      const Outcome outcome = victim.finish();
      if (on_simulator()) remove_segments_of(pid, started);
      REQUIRE(outcome.err == "");
      REQUIRE(outcome.status == 128 + SIGKILL);
      REQUIRE(is_moving);
    }
  }

  // False if that many more cubes do not get through.
  bool advance(Role& role, uint64_t checks) const {
    const uint64_t wanted = board_.checked + checks;
    const auto deadline = Clock::now() + std::chrono::seconds(30);
    while (board_.checked < wanted && Clock::now() < deadline) role.step();
    return board_.checked >= wanted;
  }

  // From another thread, so that the signal also falls in the midst of the survivor's calls.
  void strike(Role& role, const Process& victim, int signal) {
    const std::chrono::microseconds delay(dice_.below(on_gpu() || kIsSanitized ? 10000 : 2000));
    std::atomic<bool> has_struck = false;
    const std::jthread striker([&] {
      std::this_thread::sleep_for(delay);
      victim.signal(signal);
      has_struck = true;
    });
    while (!has_struck) role.step();
    for (int step = 0; step < 3; ++step) role.step();
  }

  std::string victim_;
  std::string survivor_;
  size_t kinds_;
  TemporaryFolder folder_;
  std::string path_;
  Noticeboard& board_;
  stress::Dice dice_{2026};
  uint64_t kills_ = 0;
  uint64_t stops_ = 0;
};

// Of the others, NVIDIA does not say what an import holds after its exporter's death.
std::vector<int> backends_that_outlive_their_owner() {
  return on_gpu() ? std::vector<int>{CUVIS_CUDA_IPC_BACKEND_VMM} : backends();
}

}  // namespace

TEST_CASE("survival: an importer outlasts exporters that are stopped and killed" *
          doctest::test_suite("alone")) {
  Duel("exporter", "importer").run(backends_that_outlive_their_owner());
}

TEST_CASE("survival: an exporter outlasts importers that are stopped and killed" *
          doctest::test_suite("alone")) {
  Duel("importer", "exporter").run(backends());
}

TEST_CASE("survival: a subscriber outlasts publishers that are stopped and killed" *
          doctest::test_suite("alone")) {
  Duel("publisher", "subscriber").run(backends_that_outlive_their_owner());
}

TEST_CASE("survival: a publisher outlasts subscribers that are stopped and killed" *
          doctest::test_suite("alone")) {
  Duel("subscriber", "publisher").run(backends());
}
