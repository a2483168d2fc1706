#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>
#include <string_view>
#include <vector>

#include "common/failure.hpp"

namespace cli {

// A JSON value whose objects keep their keys in the order written. json.hpp has the definition.
using Json = nlohmann::ordered_json;

Json failure_json(const Failure& failure);

// All of the program's output. Standard output carries the result, as text or as JSON, and
// everything else goes to standard error. Control characters are escaped here, so callers pass text
// from files and other processes unchanged.
namespace console {

using Lines = std::vector<std::string>;

// Call this before opening any file, which could otherwise take the number of a closed stream.
void start(bool as_json);

// Prints the command's result: `json` with --json, or else `lines`. Throws if the write fails.
void report(const Json& json, const Lines& lines);
// The same for a result whose JSON is {key: value}.
void report_string(const char* key, const std::string& value, const Lines& lines);
// Prints an intermediate result. On a terminal, each replaces the one before.
void report_reading(const Json& json, const std::string& line);
// Prints the error's line, and with --json an error object unless a result was printed already.
void report_failure(const Failure& failure);

// Prints a line to standard error. Any thread may call this and show_status().
void note(std::string_view line);
// Replaces the status line at the bottom of a terminal. An empty line clears it.
void show_status(const std::string& line);

// "label     value", in two columns.
std::string row(std::string_view label, std::string_view value);

}  // namespace console

using console::row;

}  // namespace cli
