#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

namespace cuvis_cuda::impl {

extern constinit std::atomic<unsigned> forks_since_loading;

// How many forks lie between the loading of the library and this process.
inline unsigned fork_depth() { return forks_since_loading.load(std::memory_order_relaxed); }

// Changes at the start and at the end of each fork that this process makes.
uint64_t fork_mark();

// The one T of this process. It is never destroyed, so it is there for calls made during exit, and
// the child of a fork gets a new one, since the old one's locks and threads are the parent's.
// T's constructor may run more than once, and so must do nothing that is seen outside.
template <class T>
T& per_process() {
  struct Instance {
    unsigned depth = fork_depth();
    Instance* inherited = nullptr;
    T value;
  };
  static constinit std::atomic<Instance*> current = nullptr;
  Instance* seen = current.load(std::memory_order_acquire);
  if (seen == nullptr || seen->depth != fork_depth()) [[unlikely]] {
    auto fresh = std::make_unique<Instance>();
    fresh->inherited = seen;
    if (current.compare_exchange_strong(seen, fresh.get())) seen = fresh.release();
  }
  return seen->value;
}

// Names something among all processes, which a pid cannot do across containers.
using RandomId = std::array<uint8_t, 16>;
RandomId random_id();
const RandomId& this_process_id();

uint64_t this_pid();
uint32_t this_user();

// In a user namespace, the kernel gives this number for every user that it does not map.
constexpr uint32_t kUnmappedUser = 65534;
bool names_one_user(uint32_t user);

// False only if the kernel says that reading this byte would fault.
bool is_readable(void* address);

// Nothing if the variable is unset or empty.
std::optional<std::string> environment_variable(const char* name);

// Throws where a file of this size would end the process with SIGXFSZ.
void require_file_size_allowed(uint64_t size, const std::string& what);

}  // namespace cuvis_cuda::impl
