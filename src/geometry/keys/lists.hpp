#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Taking a header key's list apart, and putting it together again.
namespace cuvis_cuda::impl {

using Items = std::vector<std::string>;
// A key's new value, or nothing if the key is left out.
using KeyValue = std::optional<std::string>;

// Splits at commas alone, for lists whose items may hold spaces.
Items phrases_in(std::string_view list);
// Splits at commas and white space, for lists of numbers.
Items words_in(std::string_view list);
std::string as_list(const Items& items);

// Adds to the number that the item holds. False if it holds none.
bool add_to(std::string& item, double amount);

}  // namespace cuvis_cuda::impl
