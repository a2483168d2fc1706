#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/buffers.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace test {

// The command line that runs cuvis-cuda with these arguments.
Words program(const Words& arguments);
// The same from a shell, which runs `script` with the command line in "$@".
Words program_in_shell(const std::string& script, const Words& arguments);
// The environment in which the program suffers one of the faults of faults.cpp.
Words with_fault(const std::string& fault);

// The target's device, and a backend, as the program spells them.
std::string device_word();
std::string backend_word(int backend);

// Fails the running case unless the program succeeds; gives its output.
std::string output_of(const Words& arguments, const Words& environment = {});
// Empty if the program ended with this status, no output, and one line that holds the words.
std::string unlike_refusal(const Outcome& outcome, int status, const std::string& words);
bool holds(const std::string& text, const std::string& part);
// Empty if the text holds the part.
std::string missing_from(const std::string& text, const std::string& part);

// Fails the running case unless `json` is strict JSON in UTF-8, on one line. Gives what Python
// prints for an expression about the document `d`.
std::string query(const std::string& json, const std::string& expression);
std::string sha256_of(const std::string& bytes);

// Writes a little-endian BIP cube of 7 x 5 x 3 uint16, which loads without a kernel.
struct SmallCube {
  explicit SmallCube(const std::string& more_header = "wavelength = {460, 550.5, 640}\n");

  TemporaryFolder folder;
  std::string bytes = pattern(7 * 5 * 3 * 2, 1);
  std::string header;
};

// `cuvis-cuda share`, running on the target's device.
struct Share {
  explicit Share(const std::string& file, int backend = CUVIS_CUDA_IPC_BACKEND_AUTO);

  Process process;
  std::string token;
};

// An export of the test's own process.
struct Exported {
  explicit Exported(CUVIS_CUDA_MEM mem);

  Ipc ipc;
  std::string token;
};

struct Png {
  uint32_t width = 0;
  uint32_t height = 0;
  bool is_grey = false;
  std::vector<uint8_t> samples;
};
Png read_png(const std::string& path);

}  // namespace test

#define CHECK_REFUSED(outcome, status, words) \
  CHECK_EQ(test::unlike_refusal(outcome, status, words), "")
#define CHECK_HOLDS(text, part) CHECK_EQ(test::missing_from(text, part), "")
