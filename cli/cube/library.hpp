#pragma once

#include <string>

namespace cli {

// The version of the loaded library, such as "1.0.0".
std::string library_version();

// Sets whether the library's warnings are printed to standard error.
void show_library_warnings(bool shown);

}  // namespace cli
