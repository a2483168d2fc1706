#include "os/proc_files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>

#include "os/file_descriptor.hpp"
#include "os/system_error.hpp"

namespace cuvis_cuda::impl {

std::string path_in_proc(std::string_view name) {
  return format_text("/proc/thread-self/{}", name);
}

std::optional<std::string> read_proc_file(std::string_view name) {
  const auto file = FileDescriptor::open(path_in_proc(name), O_RDONLY);
  if (!file) return std::nullopt;
  std::string table;
  for (std::array<char, 4096> piece{};;) {
    const ssize_t count =
        retry_on_eintr([&] { return read(file.get(), piece.data(), piece.size()); });
    if (count < 0) return std::nullopt;
    if (count == 0) return table;
    table.append(piece.data(), static_cast<size_t>(count));
  }
}

}  // namespace cuvis_cuda::impl
