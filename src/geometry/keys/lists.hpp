#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Splitting and joining the list values of header keys.
namespace cuvis_cuda::impl {

using Items = std::vector<std::string>;
// A key's new value, or nullopt to leave the key out.
using KeyValue = std::optional<std::string>;

// Splits at commas alone, for lists whose items may hold spaces.
Items phrases_in(std::string_view list);
// Splits at commas and white space, for lists of numbers.
Items words_in(std::string_view list);
std::string as_list(const Items& items);

// Adds `amount` to the number in the item. Returns false if the item is not a number.
bool add_to(std::string& item, double amount);

}  // namespace cuvis_cuda::impl
