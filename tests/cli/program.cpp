#include "cli/program.hpp"

#include <png.h>

#include <array>
#include <cstdlib>

#include "support/emulator.hpp"

namespace test {

Words program(const Words& arguments) {
  Words words{built("bin/cuvis-cuda")};
  words.insert(words.end(), arguments.begin(), arguments.end());
  return words;
}

Words program_in_shell(const std::string& script, const Words& arguments) {
  Words words = program(arguments);
  words.insert(words.begin(), {"sh", "-c", script, "sh"});
  return words;
}

Words with_fault(const std::string& fault) {
  const auto prepended = [](const std::string& name, const std::string& entry) {
    const char* inherited = std::getenv(name.c_str());
    return name + "=" + entry + (inherited == nullptr ? "" : std::string(":") + inherited);
  };
  // LD_PRELOAD itself cannot hold a path with a space.
  const std::string preload = "LD_PRELOAD=libcli_faults.so";
  // Under an emulator the library is for the emulated program, and not for the emulator.
  return {"CLI_FAULT=" + fault, emulator::is_in_use() ? "QEMU_SET_ENV=" + preload : preload,
          prepended("LD_LIBRARY_PATH", built("lib")),
          prepended("ASAN_OPTIONS", "verify_asan_link_order=0")};
}

std::string device_word() { return on_host() ? "host" : std::to_string(device()); }

std::string backend_word(int backend) {
  return std::array{"auto", "pool", "legacy", "vmm", "host"}.at(static_cast<size_t>(backend));
}

std::string output_of(const Words& arguments, const Words& environment) {
  const Outcome outcome = run(program(arguments), environment);
  REQUIRE_MESSAGE(outcome.status == 0, outcome.out, outcome.err);
  return outcome.out;
}

std::string unlike_refusal(const Outcome& outcome, int status, const std::string& words) {
  const auto& [found, out, err] = outcome;
  const bool is_one_line = err.starts_with("cuvis-cuda: ") && err.find('\n') == err.size() - 1;
  if (found == status && out.empty() && is_one_line && holds(err, words)) return "";
  return "status " + std::to_string(found) + ", output <" + out + ">, errors <" + err + ">";
}

bool holds(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

std::string missing_from(const std::string& text, const std::string& part) {
  return holds(text, part) ? "" : "<" + part + "> is not in <" + text + ">";
}

std::string query(const std::string& json, const std::string& expression) {
  REQUIRE_MESSAGE(json.find('\n') + 1 == json.size(), json);
  Process python({"python3", "-X", "utf8", "-c",
                  "import json, sys\n"
                  "d = json.loads(sys.stdin.buffer.read().decode(), parse_constant=sys.exit)\n"
                  "print(" +
                      expression + ", end='')"});
  python.write_line(json);
  const Outcome outcome = python.finish();
  REQUIRE_MESSAGE(outcome.status == 0, json, outcome.err);
  return outcome.out;
}

std::string sha256_of(const std::string& bytes) {
  const TemporaryFolder folder;
  const Outcome outcome = run({"sha256sum", folder.write("bytes", bytes)});
  REQUIRE_EQ(outcome.status, 0);
  return outcome.out.substr(0, 64);
}

SmallCube::SmallCube(const std::string& more_header)
    : header(folder.write("cube.hdr",
                          "ENVI\nsamples = 7\nlines = 5\nbands = 3\ndata type = 12\n"
                          "interleave = bip\nbyte order = 0\n" +
                              more_header)) {
  folder.write("cube.raw", bytes);
}

Share::Share(const std::string& file, int backend)
    : process(
          program({"share", file, "--device", device_word(), "--backend", backend_word(backend)})),
      token(process.read_line()) {}

Exported::Exported(CUVIS_CUDA_MEM mem) {
  REQUIRE_OK(cuvis_cuda_ipc_handle_create(mem, CUVIS_CUDA_IPC_BACKEND_AUTO, ipc.out()));
  std::array<uint8_t, CUVIS_CUDA_IPC_PAYLOAD_SIZE> payload{};
  REQUIRE_OK(cuvis_cuda_ipc_get_payload(ipc, payload.data(), payload.size()));
  for (const uint8_t byte : payload) {
    token += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
  }
}

Png read_png(const std::string& path) {
  png_image image{.version = PNG_IMAGE_VERSION};
  REQUIRE(png_image_begin_read_from_file(&image, path.c_str()) != 0);
  Png png{image.width, image.height, image.format == PNG_FORMAT_GRAY};
  png.samples.resize(size_t{png.width} * png.height * (png.is_grey ? 1 : 3));
  image.format = png.is_grey ? PNG_FORMAT_GRAY : PNG_FORMAT_RGB;
  REQUIRE(png_image_finish_read(&image, nullptr, png.samples.data(), 0, nullptr) != 0);
  return png;
}

}  // namespace test
