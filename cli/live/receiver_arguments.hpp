#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "common/clock.hpp"

namespace cli {

// The arguments that `watch` and `record` share.
struct ReceiverArguments {
  // Throws if fewer frames or lines arrived than --count asks for.
  void require_count(uint64_t arrived, std::string_view unit) const;
  // Throws if --timeout has passed since then.
  void require_patience(Clock::time_point last_arrival) const;

  std::string name;
  std::optional<uint64_t> count;
  bool follow = false;
  std::optional<Seconds> timeout;
};

// What a channel counts: "line" or "frame".
inline const char* unit_name(bool is_lines) { return is_lines ? "line" : "frame"; }

}  // namespace cli
