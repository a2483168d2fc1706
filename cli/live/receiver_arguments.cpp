#include "live/receiver_arguments.hpp"

#include "common/failure.hpp"
#include "common/interrupt.hpp"

namespace cli {

void ReceiverArguments::require_count(uint64_t arrived, std::string_view unit) const {
  if (!count || arrived >= *count) return;
  const std::string progress = format_text("after {} of {}", arrived, format_count(*count, unit));
  if (interrupt::caught() != 0) throw Failure("cancelled", "interrupted " + progress);
  throw Failure("closed", format_text("{} ended {}", name, progress));
}

void ReceiverArguments::require_patience(Clock::time_point last_arrival) const {
  if (!timeout || Clock::now() - last_arrival < *timeout) return;
  throw Failure("timeout", format_text("no frame came from {} for {} s", name, timeout->count()));
}

}  // namespace cli
