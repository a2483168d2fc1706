#include <charconv>
#include <cstdlib>

#include "base/failure.hpp"
#include "command.hpp"

namespace cli {

std::optional<uint64_t> Arguments::whole_number(const std::string& name, uint64_t least,
                                                uint64_t most) const {
  if (!has(name)) return std::nullopt;
  const std::string& given = required(name);
  uint64_t number = 0;
  const char* end = given.data() + given.size();
  const auto [stop, error] = std::from_chars(given.data(), end, number);
  if (stop == end && error == std::errc() && number >= least && number <= most) return number;
  throw Failure("usage", text("{} takes a whole number from {}{}, not {}", name, least,
                              most == UINT64_MAX ? "" : text(" to {}", most), given));
}

std::optional<Seconds> Arguments::seconds(const std::string& name) const {
  if (!has(name)) return std::nullopt;
  char* end = nullptr;
  const double number = std::strtod(required(name).c_str(), &end);
  if (*end == '\0' && number > 0) return Seconds(number);
  throw Failure("usage",
                text("{} takes a number of seconds above 0, not {}", name, required(name)));
}

}  // namespace cli
