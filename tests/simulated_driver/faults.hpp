#pragma once

#include <string_view>
#include <vector>

namespace simulated {

// Throws if a test has asked for this call to fail.
void count_and_inject_faults(std::string_view call);

// An environment variable's comma-separated numbers, with -1 for an item that is none.
std::vector<int> setting_numbers(const char* variable);
bool is_switched_on(const char* variable);

}  // namespace simulated
