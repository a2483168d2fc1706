#include "reader.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <optional>
#include <thread>

#include "cuvis_cuda.hpp"
#include "support/hex.hpp"
#include "support/served.hpp"
#include "word_kernels.hpp"

namespace bench {
namespace {

using namespace cuvis_cuda;
using test::next;

class Commands {
 public:
  Commands(int device, const std::string& flags) : flags_(flags_in(flags)) {
    if (device == CUVIS_CUDA_DEVICE_HOST) return;
    context_.emplace(device);
    synchronize_all(device);
  }

  // NAME SPINS POLICY WINDOW STEP; gives the number by which later commands name the subscriber.
  int64_t subscribe() {
    const auto name = next<std::string>();
    const auto spins = next<bool>();
    subscribers_.emplace_back(name, SubscriberOptions{.policy = static_cast<Policy>(next<int>()),
                                                      .spin = spins,
                                                      .window = next<uint32_t>(),
                                                      .step = next<uint32_t>()});
    return std::ssize(subscribers_) - 1;
  }

  // Frees all subscribers, and with them their channels' memory.
  int64_t unsubscribe() {
    subscribers_.clear();
    return 0;
  }

  // NAME COUNT: that many threads receive from the channel, and as many wait for the bare flag.
  int64_t crowd() {
    const auto name = next<std::string>();
    for (auto count = next<int>(); count > 0; --count) {
      std::thread([subscriber = Subscriber(name)] {
        try {
          while (subscriber.next()) {
          }
        } catch (const PublisherDied&) {
          return;  // the benchmark has failed, and says so itself
        }
      }).detach();
      std::thread([&flag = flags_.frame_for_crowd] {
        for (;;) flag.await_change(flag.value, true);
      }).detach();
    }
    return 0;
  }

  // MEMORY EVENT: what the bare driver's publisher shares.
  int64_t prepare_kernels() {
    kernels_.emplace();
    memory_ = open_descriptor(test::from_hex<Descriptor>(next<std::string>()));
    const auto event = test::from_hex<CUipcEventHandle>(next<std::string>());
    check(DRIVER(cuIpcOpenEventHandle, 4010)(&event_, event));
    return 0;
  }

  // SUBSCRIBER WORD. Each of these two gives the time at which it has the frame or, unless the word
  // is 0, at which its kernel has read that word from it.
  int64_t await_frame() {
    const Subscriber& subscriber = subscribers_.at(next<size_t>());
    const auto word = next<uint32_t>();
    flags_.reader_is_waiting.raise(false);
    const Buffer frame = subscriber.receive();
    return word == 0 ? now_ns() : read_word(frame.data(), word);
  }

  // SUBSCRIBER COUNT; gives the time at which it has received and freed that many frames.
  int64_t await_frames() {
    const Subscriber& subscriber = subscribers_.at(next<size_t>());
    flags_.reader_is_waiting.raise(false);
    for (auto count = next<int>(); count > 0; --count) subscriber.receive();
    return now_ns();
  }

  // SPINS WORD
  int64_t await_flag() {
    const auto spins = next<bool>();
    const auto word = next<uint32_t>();
    const auto wait_for_event = word == 0 ? nullptr : DRIVER(cuStreamWaitEvent, 3020);
    const void* source = word == 0 ? nullptr : memory_.data();
    const uint32_t before = flags_.frame.value;
    flags_.reader_is_waiting.raise(false);
    flags_.frame.await_change(before, !spins);
    if (word == 0) return now_ns();
    check(wait_for_event(kernels().stream(), event_, 0));
    return read_word(source, word);
  }

 private:
  const WordKernels& kernels() const {
    if (!kernels_) throw std::runtime_error("the kernels have not been prepared");
    return *kernels_;
  }

  int64_t read_word(const void* source, uint32_t expected) const {
    if (kernels().read(source) != expected) throw std::runtime_error("a frame came too early");
    return now_ns();
  }

  Flags& flags_;
  std::optional<test::ScopedContext> context_;
  std::optional<WordKernels> kernels_;
  Buffer memory_;
  CUevent event_ = nullptr;
  std::vector<Subscriber> subscribers_;
};

}  // namespace

Flags& flags_in(const std::string& path) {
  const int file = ::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  void* memory = ftruncate(file, sizeof(Flags)) == 0
                     ? mmap(nullptr, sizeof(Flags), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                     : MAP_FAILED;
  close(file);
  if (memory == MAP_FAILED) throw std::runtime_error("cannot map " + path);
  return *static_cast<Flags*>(memory);
}

void serve_as_reader(int device, const std::string& flags) {
  Commands commands(device, flags);
  const auto command = [&](int64_t (Commands::*call)()) {
    return [&commands, call] { return "= " + std::to_string((commands.*call)()); };
  };
  test::serve({{"start", [] { return "= 0"; }},
               {"subscribe", command(&Commands::subscribe)},
               {"unsubscribe", command(&Commands::unsubscribe)},
               {"crowd", command(&Commands::crowd)},
               {"prepare_kernels", command(&Commands::prepare_kernels)},
               {"await_frame", command(&Commands::await_frame)},
               {"await_frames", command(&Commands::await_frames)},
               {"await_flag", command(&Commands::await_flag)}});
}

}  // namespace bench
