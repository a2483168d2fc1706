#pragma once

#include <string>

#include "base/immovable.hpp"

namespace cli {

// The version of the loaded library, such as "1.0.0".
std::string library_version();

// Sets whether the library's warnings are printed to standard error.
void show_library_warnings(bool shown);

// Hides them while it lives, for a file whose warnings have been printed already.
struct WarningsHidden : cuvis_cuda::impl::Immovable {
  WarningsHidden() { show_library_warnings(false); }
  ~WarningsHidden() noexcept(false) { show_library_warnings(true); }
};

}  // namespace cli
