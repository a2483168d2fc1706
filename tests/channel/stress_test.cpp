#include <array>
#include <csignal>
#include <cstdio>
#include <deque>

#include "channel/stress_camera.hpp"

using namespace test;

namespace {

constexpr size_t kRestless = 4;
// Quotas of up to 3, and a subscriber that has left may still hold frames.
constexpr uint32_t kMostHeld = 3 * (kRestless + 2);

struct Plan {
  uint64_t width, height, channels;  // of uint16; a height of 0 makes lines
  uint64_t frames;                   // or lines, in all rounds together
  uint64_t kills;                    // likewise

  bool has_lines() const { return height == 0; }
  const char* unit() const { return has_lines() ? "lines" : "frames"; }
  uint64_t bytes() const { return width * (has_lines() ? 1 : height) * channels * 2; }
  uint32_t slots() const {
    return has_lines() ? stress::kMaxBlock + kMostHeld * stress::kMaxWindow : 2 + kMostHeld;
  }
};

// Publishes to a witness that accounts for every frame or line, and to workers that are stopped and
// killed.
class Stress {
 public:
  explicit Stress(const Plan& plan)
      : plan_(plan),
        path_(folder_.write("totals", std::string(sizeof(stress::Totals), '\0'))),
        totals_(stress::totals_in(path_)) {
    spawn();
    for (size_t& worker : restless_) worker = spawn();
    for (Process& worker : workers_) REQUIRE(worker.read_line() == "ready");
  }

  void run() {
    const uint64_t rounds = 2 * backends().size();
    REQUIRE(rounds <= stress::kMaxRounds);
    for (uint64_t round = 0; round < rounds && totals_.faults == 0; ++round)
      run_round(round, plan_.frames / rounds, plan_.kills / rounds);
    await_witness(0);
    for (const Process& worker : workers_) worker.signal(SIGKILL);
    for (Process& worker : workers_) CHECK(worker.finish().err == "");
    std::printf(
        "%lu %s of %lu bytes: %lu receives checked under EVERY and %lu under LATEST; %lu missed "
        "under EVERY while live; %lu attaches, %lu stops, %lu kills\n",
        last_, plan_.unit(), plan_.bytes(), totals_.checked[kEvery].load(),
        totals_.checked[kLatest].load(), totals_.missed_under_every.load(), totals_.attaches.load(),
        stops_, workers_.size() - kRestless - 1);
    CHECK(totals_.faults == 0);
    CHECK(workers_.size() > kRestless + 1);
    CHECK(totals_.checked[kEvery] > totals_.checked_by_worker[0]);
    CHECK(totals_.checked[kLatest] > 0);
  }

 private:
  size_t spawn() {
    workers_.emplace_back(Words{built("bin/test_channel_stress_worker"), channel(), path_,
                                std::to_string(workers_.size()), std::to_string(plan_.bytes()),
                                plan_.unit()});
    return workers_.size() - 1;
  }

  void run_round(uint64_t round, uint64_t count, uint64_t kills) {
    CAPTURE(round);
    const uint64_t start = last_;
    uint64_t end = start + count;
    while (stress::is_lost(end)) ++end;
    totals_.before_round[round + 1] = end;
    const cuvis_cuda_image_description_t description{sizeof description, plan_.width, plan_.height,
                                                     plan_.channels, CUVIS_CUDA_FORMAT_UINT16};
    stress::Camera camera(description, plan_.slots(), backends()[round / 2], round,
                          [&](const auto& call) { persist(call, stress::is_live(round)); });
    REQUIRE_OK(
        cuvis_cuda_publisher_wait_for_subscribers(camera.publisher(), kRestless + 1, 2 * kLong));
    for (uint64_t killed = 0; last_ < end && totals_.faults == 0;) {
      last_ = camera.publish_after(last_, end);
      // Nothing else paces a live camera. The witness may still fall behind by the whole ring.
      if (stress::is_live(round)) await_witness(plan_.slots());
      if (dice_.one_in(count / 20 + 1)) stop_one();
      if (dice_.one_in(count / (stress::is_live(round) ? 10 : 100) + 1)) resume_all();
      const bool is_kill_due = killed < kills && last_ - start > killed * count / kills;
      if (is_kill_due && dice_.one_in(count / kills / 8 + 1) && kill_one()) ++killed;
    }
    resume_all();
  }

  void await_witness(uint64_t lag) const {
    const auto is_close = [&] { return last_ - totals_.witnessed <= lag || totals_.faults != 0; };
    if (!is_close()) REQUIRE(eventually(is_close));
  }

  void stop_one() {
    workers_[restless_[dice_.below(kRestless)]].signal(SIGSTOP);
    ++stops_;
  }

  void resume_all() {
    for (const size_t worker : restless_) workers_[worker].signal(SIGCONT);
  }

  // Only one that is in the midst of it.
  bool kill_one() {
    size_t& worker = restless_[dice_.below(kRestless)];
    if (totals_.checked_by_worker[worker] == 0) return false;
    workers_[worker].signal(SIGKILL);
    worker = spawn();
    return true;
  }

  // A stopped EVERY worker holds the publisher back until it is resumed, but never a live one.
  void persist(const std::function<CUVIS_STATUS(int)>& call, bool is_live) {
    CUVIS_STATUS status = call(is_live ? kLong : 5);
    for (int tries = 0; !is_live && status == status_timeout && tries < 10000; ++tries) {
      resume_all();
      status = call(5);
    }
    REQUIRE_OK(status);
  }

  Plan plan_;
  stress::Dice dice_{2026};
  TemporaryFolder folder_;
  std::string path_;
  stress::Totals& totals_;
  std::deque<Process> workers_;
  std::array<size_t, kRestless> restless_{};
  uint64_t last_ = 0;  // number that has been published
  uint64_t stops_ = 0;
};

}  // namespace

TEST_CASE("channel stress: no small frame or measurement is torn, miscounted or out of order" *
          doctest::test_suite("stress")) {
  Stress({32, 32, 32, on_gpu() ? 60000U : 6000U, 12}).run();
}

TEST_CASE("channel stress: no whole cube is torn, miscounted or out of order" *
          doctest::test_suite("stress")) {
  NEEDS_GPU();
  Stress({410, 410, 164, 450, 6}).run();
}

// The size of these lines divides no backend's pages, so they come to lie across the ring's end.
TEST_CASE("channel stress: no window is torn, and each line counts once" *
          doctest::test_suite("stress")) {
  Stress({227, 0, 40, on_gpu() ? 24000U : 12000U, 6}).run();
}
