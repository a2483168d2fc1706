#pragma once

#include <cmath>
#include <concepts>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/text.hpp"

namespace cli {

// A JSON value, held as its text, which is one line. The default is null.
class Json {
 public:
  using Members = std::vector<std::pair<std::string, Json>>;

  Json() = default;

  template <std::convertible_to<std::string_view> String>
  Json(const String& bytes) : text_(json_string(bytes)) {}

  template <class Number>
    requires std::is_arithmetic_v<Number>
  Json(Number number) : text_(std::isfinite(number) ? text("{}", number) : "null") {}

  template <class Value>
  Json(const std::optional<Value>& value) : Json(value ? Json(*value) : Json()) {}

  template <class Range>
  static Json array(const Range& values) {
    std::vector<std::string> parts;
    parts.reserve(values.size());
    for (const auto& value : values) parts.push_back(Json(value).str());
    return enclosed('[', parts, ']');
  }

  static Json object(const Members& members) {
    std::vector<std::string> parts;
    parts.reserve(members.size());
    for (const auto& [key, value] : members) parts.push_back(json_string(key) + ": " + value.str());
    return enclosed('{', parts, '}');
  }

  const std::string& str() const { return text_; }

 private:
  static Json enclosed(char opening, const std::vector<std::string>& parts, char closing) {
    Json json;
    json.text_ = opening + joined(parts) + closing;
    return json;
  }

  std::string text_ = "null";
};

}  // namespace cli
