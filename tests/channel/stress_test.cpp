#include "channel/stress.hpp"

#include <array>
#include <csignal>
#include <cstdio>
#include <deque>

#include "channel/channels.hpp"

using namespace test;

namespace {

constexpr size_t kRestless = 4;
// Quotas of up to 3, and a subscriber that has left may still hold frames.
constexpr uint32_t kSlots = 2 + 3 * (kRestless + 2);

struct Plan {
  uint64_t width, height, channels;  // of uint16
  uint64_t frames;                   // on all backends together
  uint64_t kills;                    // likewise
  uint64_t bytes() const { return width * height * channels * 2; }
};

// Publishes to a witness that must get every frame, and to workers that are stopped and killed.
class Stress {
 public:
  explicit Stress(const Plan& plan)
      : plan_(plan),
        path_(folder_.write("totals", std::string(sizeof(stress::Totals), '\0'))),
        totals_(stress::totals_in(path_)),
        words_(plan.bytes() / sizeof(uint32_t)) {
    for (void*& stream : streams_) REQUIRE_OK(cuvis_cuda_stream_create(device(), &stream));
    spawn();
    for (size_t& worker : restless_) worker = spawn();
    for (Process& worker : workers_) REQUIRE(worker.read_line() == "ready");
  }

  void run() {
    const uint64_t rounds = backends().size();
    for (const int backend : backends()) {
      run_channel(backend, (plan_.frames + rounds - 1) / rounds, plan_.kills / rounds);
    }
    for (const Process& worker : workers_) worker.signal(SIGKILL);
    for (Process& worker : workers_) CHECK(worker.finish().err == "");
    std::printf(
        "%lu frames of %lu bytes: %lu checked under EVERY and %lu under LATEST; %lu attaches, %lu "
        "stops, %lu kills\n",
        published_, plan_.bytes(), totals_.checked[kEvery].load(), totals_.checked[kLatest].load(),
        totals_.attaches.load(), stops_, workers_.size() - kRestless - 1);
    CHECK(totals_.faults == 0);
    CHECK(totals_.checked[kEvery] > published_);
    CHECK(totals_.checked[kLatest] > 0);
  }

 private:
  size_t spawn() {
    workers_.emplace_back(Words{built("bin/test_channel_stress_worker"), channel(), path_,
                                std::to_string(workers_.size()), std::to_string(plan_.bytes())});
    return workers_.size() - 1;
  }

  void run_channel(int backend, uint64_t frames, uint64_t kills) {
    CAPTURE(backend);
    const cuvis_cuda_image_description_t frame{sizeof frame, plan_.width, plan_.height,
                                               plan_.channels, CUVIS_CUDA_FORMAT_UINT16};
    const cuvis_cuda_publisher_options_t options{sizeof options, kSlots, backend};
    Pub publisher;
    REQUIRE_OK(cuvis_cuda_publisher_create(channel(), device(), &frame, &options, publisher.out()));
    REQUIRE_OK(cuvis_cuda_publisher_wait_for_subscribers(publisher, kRestless + 1, 2 * kLong));
    uint64_t killed = 0;
    for (uint64_t sequence = 1; sequence <= frames && totals_.faults == 0; ++sequence) {
      publish(publisher, sequence);
      if (dice_.one_in(frames / 20)) stop_one();
      if (dice_.one_in(frames / 100 + 1)) resume_all();
      const bool is_kill_due = killed < kills && sequence > killed * frames / kills;
      if (is_kill_due && dice_.one_in(frames / kills / 4 + 1) && kill_one()) ++killed;
    }
    resume_all();
    publisher.reset();
    published_ += frames;
    std::printf("backend %d: %lu frames\n", backend, frames);
    std::fflush(stdout);
    CHECK(killed > 0);
    CHECK(workers_.front().read_line() == std::to_string(frames));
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

  // A stopped EVERY worker holds the publisher back until it is resumed.
  template <class Call>
  void persist(Call call) {
    CUVIS_STATUS status = call();
    for (int tries = 0; status == status_timeout && tries < 10000; ++tries) {
      resume_all();
      status = call();
    }
    REQUIRE_OK(status);
  }

  void publish(CUVIS_CUDA_PUBLISHER publisher, uint64_t sequence) {
    cuvis_cuda_publish_options_t options{sizeof options, 0, sizeof sequence, &sequence};
    options.stream = streams_[dice_.below(streams_.size())];
    if (dice_.one_in(4)) {
      for (uint64_t run = 0; run < stress::kRuns; ++run) {
        std::ranges::fill(stress::run_of(std::span(words_), run), stress::word_of(sequence, run));
      }
      persist([&] {
        return cuvis_cuda_publisher_publish_from(publisher, words_.data(), plan_.bytes(), 5,
                                                 &options);
      });
      return;
    }
    Mem slot;
    persist([&] { return cuvis_cuda_publisher_acquire(publisher, 5, slot.out()); });
    const uint64_t words = words_.size() / stress::kRuns;
    for (uint64_t run = 0; run < stress::kRuns; ++run) {
      if (dice_.one_in(200)) stress::delay(options.stream);
      REQUIRE_OK(cuvis_cuda_mem_fill_async(slot, run * words * 4, stress::word_of(sequence, run), 4,
                                           words, options.stream));
    }
    if (dice_.one_in(4)) {
      REQUIRE_OK(cuvis_cuda_stream_synchronize(device(), options.stream));
      options.flags = CUVIS_CUDA_PUBLISH_COMPLETE;
    }
    REQUIRE_OK(cuvis_cuda_publisher_publish(publisher, slot.out(), &options));
  }

  Plan plan_;
  stress::Dice dice_{2026};
  TemporaryFolder folder_;
  std::string path_;
  stress::Totals& totals_;
  std::vector<uint32_t> words_;
  std::array<void*, 2> streams_{};
  std::deque<Process> workers_;
  std::array<size_t, kRestless> restless_{};
  uint64_t published_ = 0;
  uint64_t stops_ = 0;
};

}  // namespace

TEST_CASE("channel stress: no small frame is torn, lost or out of order" *
          doctest::test_suite("alone")) {
  Stress({32, 32, 32, on_gpu() ? 100000U : 6000U, 12}).run();
}

TEST_CASE("channel stress: no whole cube is torn, lost or out of order" *
          doctest::test_suite("alone")) {
  NEEDS_GPU();
  Stress({410, 410, 164, 450, 6}).run();
}
