#include "base/log.hpp"

#include <memory>
#include <mutex>

#include "base/text.hpp"

namespace cuvis_cuda::impl {
namespace {

// The log callback that the program has registered.
struct Sink {
  std::mutex mutex;
  cuvis_cuda_log_callback_t callback = nullptr;
  void* user = nullptr;
};
constinit Sink sink;

// Escapes control characters, since messages quote text from files and other processes, and most
// callbacks print them to a terminal unchanged.
void write(cuvis_cuda_log_level_t level, const std::string& message) {
  const std::lock_guard lock(sink.mutex);
  if (sink.callback != nullptr) sink.callback(level, printable(message).c_str(), sink.user);
}

}  // namespace

void set_log_callback(cuvis_cuda_log_callback_t callback, void* user) {
  const std::lock_guard lock(sink.mutex);
  sink.callback = callback;
  sink.user = user;
}

void log_warning(const std::string& message) { write(CUVIS_CUDA_LOG_WARNING, message); }

void log_info(const std::string& message) { write(CUVIS_CUDA_LOG_INFO, message); }

void unlock_log_in_child() { std::construct_at(&sink.mutex); }

}  // namespace cuvis_cuda::impl
