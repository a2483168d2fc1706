#include "cube/library.hpp"

#include "common/console.hpp"
#include "cuvis_cuda/library.hpp"

namespace cli {

std::string library_version() {
  const auto version = cuvis_cuda::version();
  return format_text("{}.{}.{}", version.major, version.minor, version.patch);
}

void show_library_warnings(bool shown) {
  cuvis_cuda::set_log_callback([shown](cuvis_cuda::LogLevel level, std::string_view message) {
    if (shown && level == cuvis_cuda::LogLevel::kWarning) {
      console::note(format_text("cuvis-cuda: warning: {}", message));
    }
  });
}

}  // namespace cli
