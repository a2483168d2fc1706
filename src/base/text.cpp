#include "base/text.hpp"

namespace cuvis_cuda::impl {

std::string vtext(fmt::string_view format, fmt::format_args arguments) {
  return fmt::vformat(format, arguments);
}

std::string grouped(uint64_t number) {
  std::string digits = std::to_string(number);
  for (size_t group = digits.size(); group > 3; group -= 3) digits.insert(group - 3, ",");
  return digits;
}

// std::tolower would follow the host program's locale.
std::string ascii_lowercase(std::string_view original) {
  std::string lowered(original);
  for (char& letter : lowered) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lowered;
}

}  // namespace cuvis_cuda::impl
