// The other process of the tests. It answers each line of its input with one line, and at the end
// of its input exits with whatever it still holds.
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <vector>

#include "support/buffers.hpp"
#include "support/foreign_memory.hpp"
#include "support/fork.hpp"
#include "support/hex.hpp"
#include "support/served.hpp"

namespace {

using test::check;
using test::next;
using Descriptor = CUVIS_CUDA_IPC_DESCRIPTOR;

std::vector<CUVIS_CUDA_MEM> buffers;
std::vector<CUVIS_CUDA_IPC> exports;

CUVIS_CUDA_MEM_VIEW newest() {
  CUVIS_CUDA_MEM_VIEW view{};
  check(cuvis_cuda_mem_get_view(buffers.back(), &view));
  return view;
}

std::string write_pattern() {
  const std::string bytes = test::pattern(newest().size, next<uint64_t>());
  check(cuvis_cuda_mem_upload(buffers.back(), 0, bytes.data(), bytes.size()));
  return "ok";
}

std::string holds_pattern() {
  std::string bytes(newest().size, '\0');
  check(cuvis_cuda_mem_download(buffers.back(), 0, bytes.data(), bytes.size()));
  return bytes == test::pattern(bytes.size(), next<uint64_t>()) ? "yes" : "no";
}

std::string export_newest() {
  Descriptor descriptor{};
  check(cuvis_cuda_ipc_handle_create(buffers.back(), CUVIS_CUDA_IPC_BACKEND_AUTO,
                                     &exports.emplace_back()));
  check(cuvis_cuda_ipc_get_descriptor(exports.back(), &descriptor));
  return test::to_hex(descriptor);
}

std::string share() {
  const auto device = next<int>();
  const auto backend = next<int>();
  check(cuvis_cuda_mem_alloc(device, next<uint64_t>(), backend, &buffers.emplace_back()));
  write_pattern();
  return export_newest();
}

std::string share_as_vendor() {
  const auto backend = next<int>();
  const auto size = next<uint64_t>();
  const auto offset = next<uint64_t>();
  const test::ForeignMemory memory(backend, size);
  check(cuvis_cuda_mem_wrap(0, memory.at(offset), size - offset, nullptr, nullptr,
                            &buffers.emplace_back()));
  write_pattern();
  return test::to_hex(memory.vendors_descriptor(offset));
}

std::string open_descriptor() {
  const auto descriptor = test::from_hex<Descriptor>(next<std::string>());
  const cuvis_cuda_open_options_t options{.struct_size = sizeof options, .flags = next<uint32_t>()};
  CUVIS_CUDA_MEM mem = 0;
  check(cuvis_cuda_ipc_open(&descriptor, &options, &mem));
  buffers.push_back(mem);
  return "ok";
}

std::string leased_bytes() {
  cuvis_cuda_mem_counters_t counters{.struct_size = sizeof counters};
  check(cuvis_cuda_mem_get_counters(next<int>(), &counters));
  return std::to_string(counters.leased_bytes);
}

std::string free_all() {
  for (auto& mem : buffers) check(cuvis_cuda_mem_free(&mem));
  for (auto& ipc : exports) check(cuvis_cuda_ipc_handle_free(&ipc));
  buffers.clear();
  exports.clear();
  return "ok";
}

// The child answers from here on. The parent goes on when it has been told to "leave".
std::string fork_and_wait() {
  const pid_t child = test::fork_to_allocate();
  if (child == 0) return "ok";
  int status = 0;
  waitpid(child, &status, 0);
  return "left with " + std::to_string(status);
}

// Answers with the pid of a child that outlives this process.
std::string fork_sleeper() {
  const pid_t child = fork();
  if (child != 0) return std::to_string(child);
  close(STDIN_FILENO);
  close(STDOUT_FILENO);
  sleep(60);
  _exit(0);
}

}  // namespace

int main() {
  test::serve({{"share", share},
               {"share_as_vendor", share_as_vendor},
               {"export", export_newest},
               {"open", open_descriptor},
               {"write", write_pattern},
               {"holds", holds_pattern},
               {"leased", leased_bytes},
               {"free", free_all},
               {"device", [] { return std::to_string(newest().device_ordinal); }},
               {"poke",
                [] {
                  return std::to_string(
                      ++*static_cast<char*>(const_cast<void*>(newest().device_ptr)));
                }},
               {"become", [] { return setuid(next<uid_t>()) == 0 ? "ok" : "denied"; }},
               {"forbid_tracing", [] { return prctl(PR_SET_DUMPABLE, 0) == 0 ? "ok" : "denied"; }},
               {"fork", fork_and_wait},
               {"leave", []() -> std::string { _exit(0); }},
               {"fork_sleeper", fork_sleeper}});
}
