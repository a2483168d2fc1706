#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace cli {

// "--name" with a value, or the positional "NAME".
struct Option {
  std::string name;
  std::string value_name;
  std::string help;
  bool required = false;
  // In lower case. If there is one, the value must end in it, in any case.
  std::string extension;
};

// What the user gave, by the options' names. No value is empty.
struct Arguments {
  std::map<std::string, std::string> values;

  const std::string& required(const std::string& name) const { return values.at(name); }
  std::optional<std::string> optional(const std::string& name) const {
    return values.contains(name) ? std::optional(values.at(name)) : std::nullopt;
  }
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
