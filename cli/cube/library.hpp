#pragma once

#include <string>

namespace cli {

// Of the library that is loaded: "1.0.0".
std::string library_version();

void show_library_warnings(bool shown);

}  // namespace cli
