#include <algorithm>

#include "fuzz/script.hpp"
#include "ipc/image_sharing.hpp"
#include "program.hpp"
#include "support/hex.hpp"

namespace test {
namespace {

// What would end a JSON string or object, feed a formatter, or clear the screen, and a stray byte.
const std::string kUnruly = "\"}{0}%n\\\x1b[2J\xc2\x9b\xff";
const std::string kAsPythonSpellsIt = R"("}{0}%n\\\x1b[2J\x9b\ufffd)";

bool is_plain(const std::string& output) {
  return std::ranges::none_of(Words{"\x1b", "\r", "\xc2\x9b", "\xff"},
                              [&](const std::string& part) { return holds(output, part); });
}

}  // namespace

TEST_CASE("an exporter's error message stays one line of text, and a string in JSON") {
  namespace impl = cuvis_cuda::impl;
  using namespace impl::fuzz;
  const ScriptedExporter exporter(
      speech_of(impl::LeaseReply{1, impl::kFailed}, kNothing, kUnruly + "\r\ncuvis-cuda: done"));
  const impl::Payload payload{.descriptor = sample_descriptor(CUVIS_CUDA_IPC_BACKEND_HOST)};
  const Outcome outcome = run(program({"open", to_hex(payload), "--json"}));
  CHECK_EQ(query(outcome.out, "ascii(d['error']['message'])"),
           "'the exporter failed: " + kAsPythonSpellsIt + "\\r\\ncuvis-cuda: done'");
  CHECK_EQ(std::ranges::count(outcome.err, '\n'), 1);
  CHECK(is_plain(outcome.out + outcome.err));
}

TEST_CASE("a header's key stays one key in JSON and in a copy, and plain text in a warning") {
  const std::string key = "k\"}{0}%n\\\x1b[2j\xc2\x9b\xff";
  const SmallCube cube(key + " = 1\n" + key + " = {{" + kUnruly + "\n}\n");
  const std::string copy = cube.folder / "copy.hdr";
  const Outcome outcome = run(program({"convert", cube.header, copy, "--device=host", "--json"}));
  CHECK_HOLDS(outcome.err, "is given again");
  CHECK(is_plain(outcome.out + outcome.err));
  const Share share(copy);
  CHECK_EQ(query(output_of({"open", share.token, "--json"}), "ascii(list(d['image']['header']))"),
           R"(['k"}{0}%n\\\x1b[2j\x9b\ufffd'])");
}

TEST_CASE("a file's name stays text in a result, and a string in JSON") {
  const SmallCube cube;
  const Share share(cube.header);
  const std::string path = cube.folder / (kUnruly + "\nbands = 9.hdr");
  const std::string report = output_of({"open", share.token, "--save", path});
  CHECK_HOLDS(report, "\\u000abands = 9.hdr");
  CHECK(is_plain(report));
  CHECK_HOLDS(query(output_of({"open", share.token, "--save", path, "--json"}), "ascii(d)"),
              kAsPythonSpellsIt + "\\nbands = 9.hdr'");
  CHECK_FALSE(holds(read_file(path), "bands = 9"));
}

}  // namespace test
