#include "os/limits.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <sstream>
#include <string_view>
#include <tuple>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "os/proc_files.hpp"

namespace cuvis_cuda::impl {
namespace {

// Hands a file to the reader in null-terminated pieces, without a heap allocation.
template <class Reader>
void read_pieces(const char* path, Reader reader) {
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return;
  std::array<char, 4096> piece{};
  for (ssize_t count = 0; (count = read(file, piece.data(), piece.size() - 1)) > 0;) {
    piece[static_cast<size_t>(count)] = '\0';
    reader(std::string_view(piece.data(), static_cast<size_t>(count)));
  }
  close(file);
}

// Returns the number that follows the key in the file, or the file's first number if the key is
// empty. Returns 0 if there is none.
uint64_t number_in(const char* path, std::string_view key = "") {
  uint64_t number = 0;
  read_pieces(path, [&](std::string_view piece) {
    if (const size_t found = piece.find(key); found != std::string_view::npos) {
      number = std::strtoull(&piece[found] + key.size(), nullptr, 10);
    }
  });
  return number;
}

std::optional<uint64_t> soft_limit(decltype(RLIMIT_AS) resource) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return std::nullopt;
  return limit.rlim_cur;
}

void add_limit(LimitText& reasons, const char* name, uint64_t limit, const char* unit,
               uint64_t used) {
  const size_t length = std::strlen(reasons.data());
  std::ignore = std::snprintf(reasons.data() + length, reasons.size() - length,
                              "%s%s allows %" PRIu64 " %s, and %" PRIu64 " are in use",
                              length == 0 ? "" : "; ", name, limit, unit, used);
}

void check_mapping_count(LimitText& reasons) {
  // Splitting or moving a mapping needs a few to spare.
  constexpr uint64_t kSpare = 8;
  uint64_t count = 0;
  read_pieces("/proc/thread-self/maps", [&](std::string_view piece) {
    count += static_cast<uint64_t>(std::ranges::count(piece, '\n'));
  });
  const uint64_t max = number_in("/proc/sys/vm/max_map_count");
  if (max > 0 && count + kSpare >= max)
    add_limit(reasons, "vm.max_map_count", max, "mappings", count);
}

// Describes the cgroup whose limit on tasks is reached, if any. /proc/self/cgroup has a line
// "id:controllers:path" for each hierarchy. Version 2 names no controllers, and the limit may be
// set on any ancestor.
std::optional<std::string> full_cgroup() {
  std::istringstream lines(read_proc_file("cgroup").value_or(""));
  for (std::string line; std::getline(lines, line);) {
    const bool is_unified = line.starts_with("0::");
    if (!is_unified && line.find(":pids:") == std::string::npos) continue;
    const std::string mount = is_unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/pids";
    for (std::filesystem::path group = line.substr(line.find(":/") + 1);;
         group = group.parent_path()) {
      const std::filesystem::path folder = mount + group.string();
      const uint64_t max = number_in((folder / "pids.max").c_str());
      if (max > 0 && number_in((folder / "pids.current").c_str()) >= max) {
        return format_text(
            "the cgroup's {} allows {} tasks (Docker's --pids-limit, systemd's TasksMax)",
            (folder / "pids.max").string(), max);
      }
      if (!group.has_relative_path()) break;
    }
  }
  return std::nullopt;
}

uint64_t default_stack_size() {
  pthread_attr_t attributes;
  size_t size = 0;
  pthread_attr_init(&attributes);
  pthread_attr_getstacksize(&attributes, &size);
  pthread_attr_destroy(&attributes);
  return size;
}

}  // namespace

LimitText memory_limit_reached(std::optional<uint64_t> wanted) noexcept {
  LimitText reasons{};
  const auto check = [&](const char* name, uint64_t limit_in_kib, uint64_t used_in_kib) {
    // The margin covers rounding, guard pages and malloc's own reserve.
    constexpr uint64_t kMarginInKiB = 4096;
    if (!wanted || used_in_kib + *wanted / kKiB + kMarginInKiB > limit_in_kib) {
      add_limit(reasons, name, limit_in_kib, "KiB", used_in_kib);
    }
  };
  constexpr const char* kStatus = "/proc/thread-self/status";
  check_mapping_count(reasons);
  if (const auto limit = soft_limit(RLIMIT_AS)) {
    check("ulimit -v (RLIMIT_AS)", *limit / kKiB, number_in(kStatus, "VmSize:"));
  }
  if (const auto limit = soft_limit(RLIMIT_DATA)) {
    check("ulimit -d (RLIMIT_DATA)", *limit / kKiB, number_in(kStatus, "VmData:"));
  }
  if (number_in("/proc/sys/vm/overcommit_memory") == 2) {
    check("vm.overcommit_memory=2", number_in("/proc/meminfo", "CommitLimit:"),
          number_in("/proc/meminfo", "Committed_AS:"));
  }
  return reasons;
}

std::string memory_limits_clause() {
  const LimitText reasons = memory_limit_reached(std::nullopt);
  return reasons.front() == '\0' ? "" : format_text("; {}", reasons.data());
}

std::string thread_limit_reached() {
  if (auto reason = full_cgroup()) return *reason;
  const uint64_t stack = default_stack_size();
  if (const LimitText reasons = memory_limit_reached(stack); reasons.front() != '\0') {
    return format_text("its stack takes {} KiB (ulimit -s), but {}", stack / kKiB, reasons.data());
  }
  const uint64_t tasks = number_in("/proc/loadavg", "/");
  for (const char* name : {"threads-max", "pid_max"}) {
    // The kernel keeps the lowest process numbers for itself.
    constexpr uint64_t kReserved = 300;
    const uint64_t max = number_in(format_text("/proc/sys/kernel/{}", name).c_str());
    if (max > 0 && tasks + kReserved >= max)
      return format_text("kernel.{} allows {} tasks", name, max);
  }
  if (const auto limit = soft_limit(RLIMIT_NPROC)) {
    return format_text("ulimit -u (RLIMIT_NPROC) allows this user {} processes and threads",
                       *limit);
  }
  return "no limit that this process can see is reached; check its container's limit on tasks";
}

}  // namespace cuvis_cuda::impl
