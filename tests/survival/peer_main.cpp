// The process that stays well while the test's own is in trouble. It answers each line of its input
// with one line.
#include <sys/resource.h>

#include <deque>

#include "support/hex.hpp"
#include "survival/footprint.hpp"
#include "survival/terms.hpp"

using namespace test;
using namespace survival;

namespace {

using Descriptor = CUVIS_CUDA_IPC_DESCRIPTOR;

auto& exports = *new std::deque<Shared>;
auto& publishers = *new std::deque<Publisher>;

std::string share() {
  const auto backend = next<int>();
  return to_hex(exports.emplace_back(backend, next<uint64_t>()).descriptor);
}

// verify TIMEOUT COUNT (DESCRIPTOR SEED)...
std::string verify() {
  const cuvis_cuda_open_options_t options{.struct_size = sizeof options,
                                          .timeout_ms = next<uint32_t>()};
  for (auto count = next<int>(); count > 0; --count) {
    const auto descriptor = from_hex<Descriptor>(next<std::string>());
    const auto seed = next<uint64_t>();
    Mem mem;
    check(cuvis_cuda_ipc_open(&descriptor, &options, mem.out()));
    expect_cube(mem, seed);
  }
  return "ok";
}

// A channel whose only frame is cube 1.
std::string publish() {
  const auto name = next<std::string>();
  const cuvis_cuda_publisher_options_t options{sizeof options, 256, next<int>()};
  Publisher& publisher = publishers.emplace_back();
  check(cuvis_cuda_publisher_create(name.c_str(), device(), &kCube, &options, publisher.out()));
  check(cuvis_cuda_publisher_publish_from(publisher, cube(1).data(), kCubeBytes, 0, nullptr));
  return "ok";
}

std::string is_alone() {
  cuvis_cuda_mem_counters_t counters{.struct_size = sizeof counters};
  check(cuvis_cuda_mem_get_counters(device(), &counters));
  uint64_t users = counters.leased_bytes;
  for (const Publisher& publisher : publishers) {
    cuvis_cuda_channel_info_t info{.struct_size = sizeof info};
    check(cuvis_cuda_publisher_get_info(publisher, &info));
    users += info.subscribers;
  }
  return users == 0 ? "yes" : "no";
}

std::string lift_file_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  return setrlimit(RLIMIT_NOFILE, &limit) == 0 ? "ok" : "denied";
}

}  // namespace

int main() {
  std::ios::sync_with_stdio(false);  // or reading a descriptor takes longer than opening it
  serve({{"share", share},
         {"verify", verify},
         {"publish", publish},
         {"is_alone", is_alone},
         {"lift_file_limit", lift_file_limit},
         {"footprint", footprint},
         {"resident", [] { return std::to_string(resident_bytes()); }}});
}
