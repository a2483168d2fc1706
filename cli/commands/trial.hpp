#pragma once

#include <cstdint>
#include <string>

#include "base/child.hpp"
#include "cube/placement.hpp"

namespace cli {

enum class Verdict : uint8_t {
  kWorks,
  // The library declines it, and so never chooses it.
  kUnavailable,
  // The library would use it, and it does not carry the bytes.
  kFails
};

struct Trial {
  Backend backend = Backend::kAuto;
  Verdict verdict = Verdict::kWorks;
  std::string reason;
};

// Shares a buffer between two new processes, each of which reads what the other wrote. A driver
// that crashes or hangs there spoils neither this process nor the next trial.
Trial try_backend(Placement placement, Seconds limit_per_step);

}  // namespace cli
