#pragma once

#include <array>
#include <filesystem>
#include <iterator>
#include <string>

#include "support/buffers.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"
#include "support/hex.hpp"
#include "support/process.hpp"

namespace test {

using Descriptor = CUVIS_CUDA_IPC_DESCRIPTOR;
using Payload = std::array<uint8_t, CUVIS_CUDA_IPC_PAYLOAD_SIZE>;

struct Exported {
  Ipc ipc;
  Descriptor descriptor{};

  explicit Exported(CUVIS_CUDA_MEM mem, int backend = CUVIS_CUDA_IPC_BACKEND_AUTO) {
    REQUIRE_OK(cuvis_cuda_ipc_handle_create(mem, backend, ipc.out()));
    REQUIRE_OK(cuvis_cuda_ipc_get_descriptor(ipc, &descriptor));
  }

  Payload payload() const {
    Payload bytes{};
    REQUIRE_OK(cuvis_cuda_ipc_get_payload(ipc, bytes.data(), bytes.size()));
    return bytes;
  }

  bool is_snapshot() const {
    auto info = sized<cuvis_cuda_ipc_info_t>();
    REQUIRE_OK(cuvis_cuda_ipc_get_info(ipc, &info));
    return info.is_snapshot != 0;
  }
};

inline cuvis_cuda_open_options_t open_options(uint32_t flags, int onto = 0) {
  return {.struct_size = sizeof(cuvis_cuda_open_options_t), .flags = flags, .device = onto};
}

inline Mem open(const Descriptor& descriptor, uint32_t flags = 0, int onto = 0) {
  const auto options = open_options(flags, onto);
  Mem mem;
  REQUIRE_OK(cuvis_cuda_ipc_open(&descriptor, &options, mem.out()));
  return mem;
}

inline CUVIS_STATUS try_open(const Descriptor& descriptor,
                             const cuvis_cuda_open_options_t* options = nullptr) {
  Mem mem;
  return cuvis_cuda_ipc_open(&descriptor, options, mem.out());
}

inline long entries_in(const std::string& folder) {
  return std::distance(std::filesystem::directory_iterator(folder), {});
}
inline long open_files() { return entries_in("/proc/self/fd"); }

// Another process that uses the library; remote_main.cpp lists what it can be asked.
class Remote : public Process {
 public:
  explicit Remote(const Words& environment = {}, Words launcher = {},
                  const char* program = "bin/test_remote")
      : Process((launcher.push_back(built(program)), launcher), environment) {}

  template <class... Numbers>
  std::string ask(const std::string& command, Numbers... numbers) {
    write_line((command + ... + (" " + std::to_string(numbers))));
    return read_line();
  }

  Descriptor share(int backend, uint64_t size, uint64_t seed, int on_device = device()) {
    return from_hex<Descriptor>(ask("share", on_device, backend, size, seed));
  }
  // "ok", or the error's kind and message.
  std::string open(const Descriptor& descriptor, uint32_t flags = 0) {
    return ask("open " + to_hex(descriptor), flags);
  }
  bool holds(uint64_t seed) { return ask("holds", seed) == "yes"; }
  void kill() {
    signal(9);
    finish();
  }
};

// A launcher for Remote.
inline Words in_container() {
  return {"unshare", "--pid", "--net", "--mount-proc", "--kill-child"};
}

inline bool can_contain() {
  Words command = in_container();
  command.emplace_back("true");
  return run(command).status == 0;
}

inline bool has(const std::string& text, const std::string& word) {
  return text.find(word) != std::string::npos;
}

}  // namespace test
