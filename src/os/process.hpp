#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

namespace cuvis_cuda::impl {

extern constinit std::atomic<unsigned> forks_since_loading;

// 0 in the process that loaded the library, 1 in its forked child, and so on.
inline unsigned fork_depth() { return forks_since_loading.load(std::memory_order_relaxed); }

// A counter that rises before and after each fork() of this process. Two different readings mean
// that a fork happened, or was in progress, between them.
uint64_t fork_events();

// Returns the process-wide instance of T. It is never destroyed, so calls made during exit can
// still use it. A forked child gets a new instance, since the old one's locks and threads belong to
// the parent.
//
// Racing threads may each construct a T, of which one is kept, so the constructor must have no side
// effects.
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

// An identifier that is unique among all processes, which a pid is not across containers.
using RandomId = std::array<uint8_t, 16>;
RandomId random_id();
const RandomId& this_process_id();

uint64_t this_pid();
uint32_t this_user();

// In a user namespace, the kernel gives this number for every user that it does not map.
constexpr uint32_t kUnmappedUser = 65534;
// False if the uid may stand for any unmapped user.
bool is_unambiguous_user(uint32_t user);

// False only if the kernel says that reading this byte would fault.
bool is_readable(void* address);

// Returns nullopt if the variable is unset or empty.
std::optional<std::string> environment_variable(const char* name);

// Throws if a file of this size exceeds `ulimit -f`, which would kill the process with SIGXFSZ.
void require_file_size_allowed(uint64_t size, const std::string& what);

}  // namespace cuvis_cuda::impl
