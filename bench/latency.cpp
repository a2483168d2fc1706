#include "cuvis_cuda.hpp"
#include "reader.hpp"
#include "support/hex.hpp"
#include "word_kernels.hpp"

namespace bench {
namespace {

using namespace cuvis_cuda;

constexpr int kLatencyRuns = 1001;
// Long enough for a reader to fall asleep, and for the GPU to go idle.
constexpr std::chrono::microseconds kLatencyPause{500};

// A channel to the reader, which subscribes with the default policy.
struct Link {
  Publisher publisher;
  int64_t subscriber;
};

class Handover {
 public:
  explicit Handover(int device) : device_(device), reader_(device, folder_ / "flags") {}

  Reader& reader() { return reader_; }

  Link connect(const Geometry& frame, bool spins) {
    const std::string name = fresh_channel_name();
    return {Publisher(name, device_, {frame}, {.slots = 4}),
            reader_.ask("subscribe", name, spins, CUVIS_CUDA_POLICY_LATEST, 0, 0)};
  }

  Trial complete_slot(const Link& link) {
    return [&] {
      Buffer slot = link.publisher.acquire();
      reader_.tell("await_frame", link.subscriber, 0);
      return until_answer([&] { link.publisher.publish(slot, {.complete = true}); });
    };
  }

  Trial bare_flag(bool spins) {
    return [this, spins] {
      reader_.tell("await_flag", spins, 0);
      return until_answer([&] { reader_.flags().frame.raise(!spins); });
    };
  }

  Trial kernels_through(const Link& link, const WordKernels& kernels) {
    return [&] {
      Buffer slot = link.publisher.acquire();
      const void* target = slot.data();
      reader_.tell("await_frame", link.subscriber, ++word_);
      return until_answer([&] {
        kernels.launch_write(target, word_);
        link.publisher.publish(slot, {.stream = kernels.stream()});
      });
    };
  }

  Trial bare_kernels(const void* target, CUevent event, const WordKernels& kernels, bool spins) {
    return [this, target, event, &kernels, spins, record = DRIVER(cuEventRecord, 2000)] {
      reader_.tell("await_flag", spins, ++word_);
      return until_answer([&] {
        kernels.launch_write(target, word_);
        check(record(event, kernels.stream()));
        reader_.flags().frame.raise(!spins);
      });
    };
  }

 private:
  template <class Send>
  double until_answer(Send send) {
    reader_.await_waiting();
    pass_time(kLatencyPause);
    const int64_t start = now_ns();
    send();
    return static_cast<double>(reader_.answer() - start) / 1000;
  }

  int device_;
  test::TemporaryFolder folder_;
  Reader reader_;
  uint32_t word_ = 0;
};

void measure_complete_slots(Report& report, Handover& handover) {
  const auto against_flag = [&](bool spins) {
    const Link link = handover.connect(kCube, spins);
    return compare(handover.complete_slot(link), handover.bare_flag(spins), kLatencyRuns);
  };
  report.add({"complete slot to frame in hand, spinning", "shared flag", against_flag(true)});
  report.add({"complete slot to frame in hand, asleep", "futex wake", against_flag(false)});

  const Link large = handover.connect({1000, 1000, 1000, Format::kUint8}, true);
  const Link small = handover.connect({1000, 1000, 1, Format::kUint8}, true);
  report.add({"1 GB slot to frame in hand, spinning", "1 MB slot",
              compare(handover.complete_slot(large), handover.complete_slot(small), kLatencyRuns)});
}

void measure_kernels(Report& report, Handover& handover, int device) {
  const WordKernels kernels;
  const Buffer memory = allocate(device, kCubeBytes);
  const Export exported(memory);
  CUevent event = nullptr;
  CUipcEventHandle shared_event{};
  check(DRIVER(cuEventCreate, 2000)(&event, CU_EVENT_INTERPROCESS | CU_EVENT_DISABLE_TIMING));
  check(DRIVER(cuIpcGetEventHandle, 4010)(&shared_event, event));
  handover.reader().ask("prepare_kernels", test::to_hex(exported.descriptor()),
                        test::to_hex(shared_event));
  const auto against_event = [&](bool spins) {
    const Link link = handover.connect(kCube, spins);
    return compare(handover.kernels_through(link, kernels),
                   handover.bare_kernels(memory.data(), event, kernels, spins), kLatencyRuns);
  };
  report.add({"kernel launch to the subscriber's kernel done, spinning", "IPC event and flag",
              against_event(true)});
  report.add({"kernel launch to the subscriber's kernel done, asleep", "IPC event and futex",
              against_event(false)});
}

}  // namespace

void measure_latency(Report& report, int device) {
  Handover handover(device);
  measure_complete_slots(report, handover);
  if (device != CUVIS_CUDA_DEVICE_HOST) measure_kernels(report, handover, device);
}

}  // namespace bench
