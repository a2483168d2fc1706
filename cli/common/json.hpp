#pragma once

#include <nlohmann/json.hpp>

#include <optional>

#include "common/console.hpp"

// Include this to build a Json, which console.hpp only declares.

// An empty optional becomes null.
template <class Value>
struct nlohmann::adl_serializer<std::optional<Value>> {
  static void to_json(cli::Json& json, const std::optional<Value>& value) {
    json = value ? cli::Json(*value) : cli::Json();
  }
};
