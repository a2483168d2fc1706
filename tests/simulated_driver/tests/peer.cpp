// The other process of a case:
//   legacy FILE    writes a handle to memory that holds 7, and keeps it until its input ends
//   vmm FD         adds 1 to the first word of that memory
//   pool FD FILE   the same, for the pointer in the file
//   unmap-early    unmaps memory under enqueued work; on the simulated driver only
#include <fstream>
#include <iostream>
#include <string>
#include <vector>

#include "bare_calls.hpp"
#include "support/target.hpp"

namespace {

using namespace facts;

void export_legacy(const std::string& path) {
  const CUdeviceptr start = allocate();
  write_word(start, 7);
  CUipcMemHandle handle{};
  if (DRIVER(cuIpcGetMemHandle, 4010)(&handle, start + 4096) != CUDA_SUCCESS) return;
  std::ofstream(path, std::ios::binary).write(handle.reserved, sizeof handle);
  std::cout << "exported\n" << std::flush;
  std::cin.get();
}

CUdeviceptr import_from_pool(int fd, const std::string& path) {
  CUmemPoolPtrExportData data{};
  std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(&data), sizeof data);
  return import_pointer(import_pool(fd), data);
}

void add_one(CUdeviceptr word) { write_word(word, read_word(word) + 1); }

void unmap_early() {
  const CUdeviceptr start = map(create_physical());
  const test::HeldStream held;
  DRIVER(cuMemsetD8Async, 3020)(start, 0, kSize, static_cast<CUstream>(held.get()));
  DRIVER(cuMemUnmap, 10020)(start, kSize);
}

}  // namespace

int main(int argc, char** argv) try {
  const test::ScopedContext context;
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.at(0) == "legacy") export_legacy(words.at(1));
  if (words[0] == "vmm") add_one(map(import_physical(std::stoi(words.at(1)))));
  if (words[0] == "pool") add_one(import_from_pool(std::stoi(words.at(1)), words.at(2)));
  if (words[0] == "unmap-early" && test::on_simulator()) unmap_early();
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
