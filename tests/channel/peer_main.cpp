// The other process of the channel tests. It answers each line of its input with one line, and at
// the end of its input exits with whatever it still holds.
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "channel/terms.hpp"
#include "support/driver.hpp"
#include "support/pattern.hpp"
#include "support/served.hpp"

using namespace test;

namespace {

CUVIS_CUDA_PUBLISHER publisher = 0;
CUVIS_CUDA_SUBSCRIBER subscriber = 0;
CUVIS_CUDA_MEM frame = 0;
uint64_t published = 0;

std::string create_publisher() {
  const auto name = next<std::string>();
  const auto on_device = next<int>();
  const cuvis_cuda_publisher_options_t options{sizeof options, 0, next<int>()};
  check(cuvis_cuda_publisher_create(name.c_str(), on_device, &kFrame, &options, &publisher));
  published = 0;
  return "ok";
}

std::string send_frames() {
  for (auto count = next<int>(); count > 0; --count) {
    const std::string bytes = pattern(kFrameBytes, ++published);
    check(cuvis_cuda_publisher_publish_from(publisher, bytes.data(), kFrameBytes, kLong, nullptr));
  }
  return "ok";
}

HeldStream& held_stream() {
  static auto* const kHeld = new HeldStream;
  return *kHeld;
}

// Publishes a frame on a stream that does not run.
std::string send_stuck_frame() {
  CUVIS_CUDA_MEM slot = 0;
  check(cuvis_cuda_publisher_acquire(publisher, kLong, &slot));
  const cuvis_cuda_publish_options_t options{.struct_size = sizeof options,
                                             .stream = held_stream().get()};
  check(cuvis_cuda_publisher_publish(publisher, &slot, &options));
  ++published;
  return "ok";
}

// The stream runs only once this process, told to end now, is well into its exit.
std::string send_late_frame() {
  std::string answer = send_stuck_frame();
  std::thread([] {
    std::this_thread::sleep_for(std::chrono::milliseconds(500));
    try {
      held_stream().release();
    } catch (const std::runtime_error&) {
      return;  // the driver has shut down, and no longer waits for a stream
    }
  }).detach();
  return answer;
}

std::string create_subscriber() {
  const auto name = next<std::string>();
  const cuvis_cuda_subscriber_options_t options{sizeof options, 0, next<int>(), 0, 0, kLong};
  check(cuvis_cuda_subscriber_create(name.c_str(), &options, &subscriber));
  return "ok";
}

// Keeps the frame, and answers with its number if it holds that number's pattern.
std::string take_frame() {
  check(cuvis_cuda_subscriber_receive(subscriber, kLong, &frame));
  cuvis_cuda_frame_info_t info{.struct_size = sizeof info};
  check(cuvis_cuda_frame_get_info(frame, &info));
  std::string bytes(kFrameBytes, '\0');
  check(cuvis_cuda_mem_download(frame, 0, bytes.data(), kFrameBytes));
  return bytes == pattern(kFrameBytes, info.sequence) ? std::to_string(info.sequence) : "torn";
}

void wait_for_end_of_input() {
  for (char byte = 0; read(STDIN_FILENO, &byte, 1) > 0;) {
  }
}

void serve_commands();

// Asked before anything else, so that the handler runs after the library's.
std::string serve_during_exit() {
  const auto handler = [] {
    std::cout << "exiting\n" << std::flush;
    serve_commands();
  };
  return std::atexit(handler) == 0 ? "ok" : "refused";
}

// Stalls in the last step of an exit, as a program does whose output no one reads.
std::string exit_slowly() {
  const auto stall = [](void*, const char*, size_t size) {
    constexpr std::string_view kAnswer = "exiting\n";
    if (write(STDOUT_FILENO, kAnswer.data(), kAnswer.size()) > 0) wait_for_end_of_input();
    return static_cast<ssize_t>(size);
  };
  if (std::fputc('x', fopencookie(nullptr, "w", {.write = stall})) == EOF) return "refused";
  std::exit(0);
}

// Keeps this process's sockets open after its death, as a driver that is slow to clean up does.
std::string leak_sockets() {
  // The system call itself, since the library closes its sockets in the child of a fork().
  if (syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) != 0) return "ok";
  wait_for_end_of_input();
  _exit(0);
}

std::string list_channels() {
  std::string names;
  check(cuvis_cuda_channel_list(
      [](const char* name, void* list) {
        static_cast<std::string*>(list)->append(name).append(";");
      },
      &names));
  return names;
}

void serve_commands() {
  serve({{"publish", create_publisher},
         {"send", send_frames},
         {"send_stuck", send_stuck_frame},
         {"send_late", send_late_frame},
         {"close", [] { return check(cuvis_cuda_publisher_free(&publisher)), "ok"; }},
         {"subscribe", create_subscriber},
         {"take", take_frame},
         {"leave", [] { return check(cuvis_cuda_subscriber_free(&subscriber)), "ok"; }},
         {"leak_sockets", leak_sockets},
         {"serve_during_exit", serve_during_exit},
         {"exit_slowly", exit_slowly},
         {"exit", []() -> std::string { std::exit(0); }},
         {"list", list_channels},
         {"become", [] { return setuid(next<uid_t>()) == 0 ? "ok" : "denied"; }}});
}

}  // namespace

int main() { serve_commands(); }
