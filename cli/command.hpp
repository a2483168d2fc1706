#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.hpp"

namespace cli {

// "--name" with a value, "--name" alone if it has no value_name, or the positional "NAME".
struct Option {
  std::string name;
  std::string value_name;
  std::string help;
  bool required = false;
  // In lower case. If there is one, the value must end in it, in any case.
  std::string extension;
  // A positional that takes all the remaining words.
  bool is_list = false;
};

// What the user gave, by the options' names. No value is empty.
struct Arguments {
  std::map<std::string, std::vector<std::string>> values;

  bool has(const std::string& name) const { return values.contains(name); }
  const std::vector<std::string>& list(const std::string& name) const { return values.at(name); }
  const std::string& required(const std::string& name) const { return list(name).at(0); }
  std::optional<std::string> optional(const std::string& name) const {
    return has(name) ? std::optional(required(name)) : std::nullopt;
  }
  // Both throw if the value is something else.
  std::optional<uint64_t> whole_number(const std::string& name, uint64_t least,
                                       uint64_t most = UINT64_MAX) const;
  std::optional<Seconds> seconds(const std::string& name) const;
};

struct Command {
  std::string name;
  // A command without a summary is one that the program starts as a child, and is not listed.
  std::string summary;
  std::vector<Option> options;
  // Follows the options in --help.
  std::string examples;
  // Reports through the console, and throws to fail.
  void (*run)(const Arguments&) = nullptr;
};

// Runs the command that the words name, or answers --help or --version.
void run_command_line(const std::vector<Command>& commands, std::vector<std::string> words);

}  // namespace cli
