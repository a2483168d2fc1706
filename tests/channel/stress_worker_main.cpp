// A subscriber of the stress test: test_channel_stress_worker CHANNEL TOTALS NUMBER FRAME_BYTES.
// Worker 0 takes every frame of each publisher and prints their count; the others come and go.
#include <poll.h>

#include <algorithm>
#include <deque>

#include "channel/stress.hpp"
#include "support/buffers.hpp"
#include "support/served.hpp"

using namespace test;

namespace {

constexpr int kPatience = 100000;

void expect(bool holds, const std::string& fault, uint64_t sequence) {
  if (!holds) throw std::runtime_error("frame " + std::to_string(sequence) + " is " + fault);
}

class Worker {
 public:
  Worker(std::string channel, stress::Totals& totals, uint64_t number, uint64_t bytes)
      : channel_(std::move(channel)), totals_(totals), number_(number), dice_(number) {
    check(cuvis_cuda_stream_create(device(), &stream_));
    check(cuvis_cuda_mem_alloc_pinned(device(), bytes, pinned_.out()));
    CUVIS_CUDA_MEM_VIEW view{};
    check(cuvis_cuda_mem_get_view(pinned_, &view));
    copy_ = {static_cast<uint32_t*>(const_cast<void*>(view.device_ptr)), bytes / sizeof(uint32_t)};
  }

  void subscribe_once() {
    const bool is_witness = number_ == 0;
    cuvis_cuda_subscriber_options_t options{.struct_size = sizeof options, .timeout_ms = kPatience};
    options.policy =
        is_witness || dice_.one_in(2) ? CUVIS_CUDA_POLICY_EVERY : CUVIS_CUDA_POLICY_LATEST;
    options.quota = 2 + dice_.below(2);
    if (dice_.one_in(3)) options.flags |= CUVIS_CUDA_SUBSCRIBE_READ_ONLY;
    if (!is_witness && dice_.one_in(8)) options.flags |= CUVIS_CUDA_SUBSCRIBE_SPIN;
    const bool polls = dice_.one_in(3);
    Owner<cuvis_cuda_subscriber_free> subscriber;
    check(cuvis_cuda_subscriber_create(channel_.c_str(), &options, subscriber.out()));
    ++totals_.attaches;

    uint64_t last = 0;
    uint64_t count = 0;
    const uint64_t wanted =
        is_witness ? UINT64_MAX : 1 + dice_.below(copy_.size() > kMiB ? 10 : 400);
    for (Mem frame; count < wanted && receive(subscriber, polls, frame); ++count) {
      const cuvis_cuda_frame_info_t info = label_of(frame);
      expect(info.sequence > last, "out of order", info.sequence);
      expect(last == 0 || info.missed == info.sequence - last - 1, "miscounted", info.sequence);
      expect(options.policy == CUVIS_CUDA_POLICY_LATEST || info.missed == 0, "after a lost one",
             info.sequence);
      last = info.sequence;
      use(std::move(frame), options.quota - 1);
      ++totals_.checked[options.policy];
      ++totals_.checked_by_worker[number_];
    }
    subscriber.reset();
    keep_at_most(0);
    if (is_witness) std::cout << count << '\n' << std::flush;
  }

 private:
  static cuvis_cuda_frame_info_t label_of(CUVIS_CUDA_MEM frame) {
    cuvis_cuda_frame_info_t info{.struct_size = sizeof info};
    check(cuvis_cuda_frame_get_info(frame, &info));
    return info;
  }

  static bool receive(CUVIS_CUDA_SUBSCRIBER subscriber, bool polls, Mem& frame) {
    if (polls) {
      pollfd state{.events = POLLIN};
      check(cuvis_cuda_subscriber_get_fd(subscriber, &state.fd));
      expect(poll(&state, 1, kPatience) == 1, "never signalled", 0);
    }
    const auto status =
        cuvis_cuda_subscriber_receive(subscriber, polls ? 0 : kPatience, frame.out());
    if (status != status_ok && cuvis_cuda_last_error_kind() == CUVIS_CUDA_ERROR_CLOSED)
      return false;
    check(status);
    return true;
  }

  // Some frames are kept, and checked only after others have come and gone.
  void use(Mem frame, size_t most_kept) {
    if (dice_.one_in(200))
      std::this_thread::sleep_for(std::chrono::microseconds(dice_.below(4000)));
    if (dice_.one_in(10)) {
      kept_.push_back(std::exchange(frame, {}));
      keep_at_most(most_kept);
    } else {
      verify(std::move(frame));
    }
  }

  void keep_at_most(size_t count) {
    for (; kept_.size() > count; kept_.pop_front()) verify(std::move(kept_.front()));
  }

  // The frame is freed while the GPU has yet to read it.
  void verify(Mem frame) {
    const cuvis_cuda_frame_info_t info = label_of(frame);
    expect(info.user_size == sizeof(uint64_t) &&
               *static_cast<const uint64_t*>(info.user_data) == info.sequence,
           "mislabelled", info.sequence);
    if (dice_.one_in(100)) stress::delay(stream_);
    check(cuvis_cuda_mem_download_async(frame, 0, copy_.data(), copy_.size_bytes(), stream_));
    check(dice_.one_in(2) ? cuvis_cuda_mem_free(frame.out())
                          : cuvis_cuda_mem_free_async(frame.out(), stream_));
    check(cuvis_cuda_stream_synchronize(device(), stream_));
    for (uint64_t run = 0; run < stress::kRuns; ++run) {
      const auto words = stress::run_of(copy_, run);
      expect(words.front() == stress::word_of(info.sequence, run) &&
                 std::ranges::equal(words.first(words.size() - 1), words.subspan(1)),
             "torn", info.sequence);
    }
  }

  std::string channel_;
  stress::Totals& totals_;
  uint64_t number_;
  stress::Dice dice_;
  void* stream_ = nullptr;
  Mem pinned_;
  std::span<uint32_t> copy_;
  std::deque<Mem> kept_;
};

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): a worker that cannot start is missed by the test
int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  stress::Totals& totals = stress::totals_in(arguments.at(1));
  try {
    Worker worker(arguments.at(0), totals, std::stoull(arguments.at(2)),
                  std::stoull(arguments.at(3)));
    std::cout << "ready\n" << std::flush;
    for (;;) worker.subscribe_once();
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    ++totals.faults;
    return 1;
  }
}
