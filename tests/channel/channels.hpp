#pragma once

#include <poll.h>
#include <unistd.h>

#include <string>

#include "channel/terms.hpp"
#include "support/sharing.hpp"

namespace test {

using Pub = Owner<cuvis_cuda_publisher_free>;
using Sub = Owner<cuvis_cuda_subscriber_free>;

constexpr int kLatest = CUVIS_CUDA_POLICY_LATEST;
constexpr int kEvery = CUVIS_CUDA_POLICY_EVERY;

// Names are shared by the whole machine.
inline const char* channel() {
  static const std::string kName = "test-" + std::to_string(getpid());
  return kName.c_str();
}

inline CUVIS_STATUS try_publisher(Pub& publisher, uint32_t slots = 0,
                                  int backend = CUVIS_CUDA_IPC_BACKEND_AUTO,
                                  const char* name = channel()) {
  const cuvis_cuda_publisher_options_t options{sizeof options, slots, backend};
  return cuvis_cuda_publisher_create(name, device(), &kFrame, &options, publisher.out());
}

inline Pub make_publisher(uint32_t slots = 0, int backend = CUVIS_CUDA_IPC_BACKEND_AUTO) {
  Pub publisher;
  REQUIRE_OK(try_publisher(publisher, slots, backend));
  return publisher;
}

inline CUVIS_STATUS try_subscriber(Sub& subscriber, int policy, uint32_t quota = 0,
                                   uint32_t flags = 0) {
  const cuvis_cuda_subscriber_options_t options{sizeof options, flags, policy, quota, 0, kLong};
  return cuvis_cuda_subscriber_create(channel(), &options, subscriber.out());
}

inline Sub subscribe(int policy, uint32_t quota = 0, uint32_t flags = 0) {
  Sub subscriber;
  REQUIRE_OK(try_subscriber(subscriber, policy, quota, flags));
  return subscriber;
}

inline cuvis_cuda_channel_info_t status_of(CUVIS_CUDA_PUBLISHER publisher) {
  auto info = sized<cuvis_cuda_channel_info_t>();
  REQUIRE_OK(cuvis_cuda_publisher_get_info(publisher, &info));
  return info;
}

// Each frame holds the pattern of its sequence number.
inline std::string next_contents(CUVIS_CUDA_PUBLISHER publisher) {
  return pattern(kFrameBytes, status_of(publisher).published + 1);
}

inline CUVIS_STATUS try_send(CUVIS_CUDA_PUBLISHER publisher, int timeout = 0) {
  return cuvis_cuda_publisher_publish_from(publisher, next_contents(publisher).data(), kFrameBytes,
                                           timeout, nullptr);
}

// Without waiting, so that a publisher which is held back fails the case.
inline void send(CUVIS_CUDA_PUBLISHER publisher, int count = 1) {
  for (int sent = 0; sent < count; ++sent) REQUIRE_OK(try_send(publisher));
}

inline Mem acquire(CUVIS_CUDA_PUBLISHER publisher, int timeout = 0) {
  Mem slot;
  REQUIRE_OK(cuvis_cuda_publisher_acquire(publisher, timeout, slot.out()));
  return slot;
}

// Publishes a frame that the stream completes. The result must live until then.
[[nodiscard]] inline Mem send_on(CUVIS_CUDA_PUBLISHER publisher, void* stream) {
  Mem source = buffer_of(next_contents(publisher));
  Mem slot = acquire(publisher);
  REQUIRE_OK(cuvis_cuda_mem_copy_async(slot, 0, source, 0, kFrameBytes, stream));
  const cuvis_cuda_publish_options_t options{.struct_size = sizeof options, .stream = stream};
  REQUIRE_OK(cuvis_cuda_publisher_publish(publisher, slot.out(), &options));
  return source;
}

inline cuvis_cuda_frame_info_t label_of(CUVIS_CUDA_MEM frame) {
  auto info = sized<cuvis_cuda_frame_info_t>();
  REQUIRE_OK(cuvis_cuda_frame_get_info(frame, &info));
  return info;
}

inline bool is_frame(CUVIS_CUDA_MEM frame, uint64_t sequence) {
  return label_of(frame).sequence == sequence && contents(frame) == pattern(kFrameBytes, sequence);
}

inline Mem receive(CUVIS_CUDA_SUBSCRIBER subscriber, int timeout = kLong) {
  Mem frame;
  REQUIRE_OK(cuvis_cuda_subscriber_receive(subscriber, timeout, frame.out()));
  return frame;
}

inline CUVIS_STATUS try_receive(CUVIS_CUDA_SUBSCRIBER subscriber, int timeout = kShort) {
  Mem frame;
  return cuvis_cuda_subscriber_receive(subscriber, timeout, frame.out());
}

inline int state_of(CUVIS_CUDA_SUBSCRIBER subscriber) {
  int state = -1;
  REQUIRE_OK(cuvis_cuda_subscriber_get_state(subscriber, &state));
  return state;
}

inline bool is_readable(CUVIS_CUDA_SUBSCRIBER subscriber, int timeout) {
  pollfd state{.events = POLLIN};
  REQUIRE_OK(cuvis_cuda_subscriber_get_fd(subscriber, &state.fd));
  return poll(&state, 1, timeout) == 1;
}

// Another process with a publisher or a subscriber; peer_main.cpp lists what it can be asked.
class Peer : public Remote {
 public:
  explicit Peer(const Words& environment = {}, Words launcher = {})
      : Remote(environment, std::move(launcher), "bin/test_channel_peer") {}

  std::string publish(int backend = CUVIS_CUDA_IPC_BACKEND_AUTO, int on_device = device()) {
    return ask(std::string("publish ") + channel(), on_device, backend);
  }
  std::string subscribe(int policy) { return ask(std::string("subscribe ") + channel(), policy); }
};

}  // namespace test
