#include "base/text.hpp"

#include <algorithm>

namespace cuvis_cuda::impl {

std::string vformat_text(fmt::string_view format, fmt::format_args arguments) {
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

// fmt's debug format does the escaping. It also adds quotes and escapes quotes and backslashes, so
// the text is formatted in pieces between those.
std::string printable(std::string_view original) {
  std::string shown;
  while (!original.empty()) {
    const size_t length = std::min(original.find_first_of("\"\\"), original.size());
    const std::string quoted = format_text("{:?}", original.substr(0, length));
    shown.append(quoted, 1, quoted.size() - 2).append(original.substr(length, 1));
    original.remove_prefix(std::min(length + 1, original.size()));
  }
  return shown;
}

}  // namespace cuvis_cuda::impl
