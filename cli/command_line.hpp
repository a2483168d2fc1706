#pragma once

#include <string>
#include <vector>

namespace cli {

// Parses the words after the program's name and runs the command, or answers --help or --version.
void run_command_line(const std::vector<std::string>& words);

}  // namespace cli
