#include "geometry/keys/lists.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "geometry/keys/values.hpp"

namespace cuvis_cuda::impl {

Items phrases_in(std::string_view list) {
  Items items;
  list = envi::trimmed(list);
  if (list.starts_with('{')) list = list.substr(1, list.rfind('}') - 1);
  for (list = envi::trimmed(list); !list.empty(); list = envi::trimmed(list)) {
    const size_t end = std::min(list.find(','), list.size());
    items.emplace_back(envi::trimmed(list.substr(0, end)));
    list.remove_prefix(std::min(end + 1, list.size()));
  }
  return items;
}

Items words_in(std::string_view list) {
  Items items;
  for (auto word = envi::take_word(list); !word.empty(); word = envi::take_word(list))
    items.emplace_back(word);
  return items;
}

std::string as_list(const Items& items) {
  std::string list = "{";
  for (const std::string& item : items) list += (&item == items.data() ? "" : ", ") + item;
  return list + "}";
}

bool add_to(std::string& item, double amount) {
  const auto number = envi::parse_number(envi::bare_value(item));
  if (number) item = format_text("{}", *number + amount);
  return number.has_value();
}

}  // namespace cuvis_cuda::impl
