#include "live/waiting.hpp"

#include "common/console.hpp"
#include "common/interrupt.hpp"
#include "cuvis_cuda/error.hpp"

namespace cli {

bool finishes_in_time(const std::function<void()>& call) {
  try {
    call();
    return true;
  } catch (const cuvis_cuda::Error& error) {
    if (error.kind() != cuvis_cuda::ErrorKind::kTimeout) throw;
    return false;
  }
}

void wait_for(const std::string& what, std::optional<Seconds> limit,
              const std::function<void()>& call) {
  const auto start = Clock::now();
  while (!finishes_in_time(call)) {
    interrupt::throw_if_caught();
    const Seconds waited = Clock::now() - start;
    if (limit && waited >= *limit) {
      throw Failure("timeout", format_text("waited {} s for {}", limit->count(), what));
    }
    if (waited >= Seconds(1)) {
      console::show_status(format_text("Waiting {:.0f} s for {}", waited.count(), what));
    }
  }
}

}  // namespace cli
