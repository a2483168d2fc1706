#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/failure.hpp"
#include "base/json.hpp"

// Standard output carries one result, as text or as JSON; all else goes to standard error. Every
// line is made printable here, so callers pass text from files and peers as it is.
namespace cli::console {

using Lines = std::vector<std::string>;

// Comes before any file is opened.
void start(bool as_json);

// Throws if it cannot be written.
void report(const Json& json, const Lines& lines);
// A reading before the result: a line of its own, or on a terminal one that the next replaces.
void report_reading(const Json& json, const std::string& line);
// One line, and with --json an error object unless a result has been reported.
void report_failure(const Failure& failure);

// Any thread may call these.
void note(std::string_view line);
// Replaces the terminal's last line; an empty one clears it.
void show_status(const std::string& line);

// "label     value", in two columns.
std::string row(std::string_view label, std::string_view value);

}  // namespace cli::console
